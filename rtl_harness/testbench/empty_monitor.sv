// The baseline for rvprof's cost, in place of rvprof_monitor.sv: it counts the clock and hands each
// record to a C function that does nothing. Events are not read, so Verilator drops their logic.

// verilator lint_off DECLFILENAME
// verilator lint_off UNUSED
module rvprof_monitor (
    input wire clk, rvfi_valid, rvfi_trap, rvfi_intr,
    input wire [31:0] hart_id, rvfi_pc_rdata, rvfi_insn, rvfi_rd_wdata,
    input wire [4:0] rvfi_rd_addr
);
  import "DPI-C" function void ignore_record(
    int hart, longint cycle, longint pc, int insn, bit trap, bit intr, int rd, longint rd_value);

  longint cycle;
  always @(posedge clk) begin
    cycle <= cycle + 1;
    if (rvfi_valid) begin
      ignore_record(hart_id, cycle, 64'(rvfi_pc_rdata), rvfi_insn, rvfi_trap, rvfi_intr,
                    32'(rvfi_rd_addr), 64'(rvfi_rd_wdata));
    end
  end
endmodule

module rvprof_event_monitor #(parameter string NAMES = "", parameter int COUNTERS = 1) (
    input wire clk, rvfi_valid, rvfi_trap, rvfi_intr,
    input wire [31:0] hart_id, rvfi_pc_rdata, rvfi_insn, rvfi_rd_wdata,
    input wire [4:0] rvfi_rd_addr,
    input wire [COUNTERS-1:0] events
);
  rvprof_monitor monitor (.*);
endmodule

module rvprof_interrupt_monitor #(parameter string MONITOR = "") (
    input wire clk,
    input wire [31:0] requests
);
endmodule
