// Monitors in several shapes, whose inputs replay.cpp sets. `valid` and `trap` have a bit for each
// channel: 0 and 1 `wide`, 2 `plain`, 3 `counting`, 4 and 5 `cva6`, 6 `pc_only`.
module replay (
    input logic        clk,
    input logic [31:0] hart_id,
    input logic [ 6:0] valid,
    input logic [ 5:0] trap,
    input logic [ 5:0] intr,
    input logic [63:0] pc     [2],
    input logic [31:0] insn   [2],
    input logic [ 4:0] rd     [2],
    input logic [63:0] value  [2],
    input logic [63:0] events,
    input logic [ 7:0] action
);
  import "DPI-C" function void rvprof_dpi_pause();
  import "DPI-C" function void rvprof_dpi_resume();
  import "DPI-C" function void rvprof_dpi_begin_profile(string name, string elf);
  import "DPI-C" function void rvprof_dpi_end_profile(bit failed);

  rvprof_monitor #(.XLEN(64), .NRET(2)) wide (
      .clk, .hart_id, .rvfi_valid(valid[1:0]), .rvfi_trap(trap[1:0]), .rvfi_intr(intr[1:0]),
      .rvfi_pc_rdata({pc[1], pc[0]}), .rvfi_insn({insn[1], insn[0]}),
      .rvfi_rd_addr({rd[1], rd[0]}), .rvfi_rd_wdata({value[1], value[0]})
  );

  wire [31:0] rvfi_pc_rdata = pc[0][31:0], rvfi_insn = insn[0], rvfi_rd_wdata = value[0][31:0];
  wire [4:0] rvfi_rd_addr = rd[0];

  rvprof_monitor plain (.rvfi_valid(valid[2]), .rvfi_trap(trap[2]), .rvfi_intr(intr[2]), .*);

  rvprof_event_monitor #(.NAMES("a,b,c,d,e,f,g, h"), .COUNTERS(8), .EVENT_BITS(8)) counting (
      .rvfi_valid(valid[3]), .rvfi_trap(trap[3]), .rvfi_intr(intr[3]), .*
  );

  // A trap's `value` is its cause.
  cva6_stand_in::record_t [1:0] records;
  for (genvar i = 0; i < 2; i++) begin : ports
    assign records[i] = '{valid: valid[4+i], trap: trap[4+i], insn: insn[i], rd_addr: rd[i],
        cause: value[i], intr: intr[4+i] ? 64'b11 : 64'b0, rd_wdata: value[i], pc_rdata: pc[i]};
  end
  cva6_rvfi cva6 (.clk_i(clk), .rst_ni(1'b1), .rvfi_instr_o(records));

  rvprof_monitor pc_only (
      .clk, .hart_id(0), .rvfi_valid(valid[6]), .rvfi_pc_rdata,
      .rvfi_insn('0), .rvfi_trap('0), .rvfi_intr('0), .rvfi_rd_addr('0), .rvfi_rd_wdata('0)
  );

  initial if (action == "p") rvprof_dpi_pause();

  always @(posedge clk) begin
    case (action)
      "p": rvprof_dpi_pause();
      "r": rvprof_dpi_resume();
      "a", "b": rvprof_dpi_begin_profile(string'(action), "");
      "e", "E": rvprof_dpi_end_profile(action == "E");
      "f": $finish;
      "F": $fatal(1, "asked to");
      "s": $stop;
      "2": begin
        $finish;
        $finish;
      end
      default: ;
    endcase
  end
endmodule
