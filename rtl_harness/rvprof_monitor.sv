// Sends each instruction that retires on an RVFI port to rvprof. Link the model with librvprof, and
// run it with +rvprof_elf=FILE. All instances write one profile.

// verilator lint_save
// verilator lint_off BLKSEQ
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off VARHIDDEN

// These ports never change, so any way of connecting them keeps building. Channel 0 is the oldest
// of a cycle. Only clk, rvfi_valid and rvfi_pc_rdata are needed: tie what a core lacks to zero.
module rvprof_monitor #(
    parameter int XLEN = 32,
    parameter int NRET = 1
) (
    input wire                 clk,
    input wire [         31:0] hart_id,
    input wire [     NRET-1:0] rvfi_valid,
    input wire [NRET*XLEN-1:0] rvfi_pc_rdata,
    input wire [  NRET*32-1:0] rvfi_insn,
    input wire [     NRET-1:0] rvfi_trap,
    input wire [     NRET-1:0] rvfi_intr,
    input wire [   NRET*5-1:0] rvfi_rd_addr,
    input wire [NRET*XLEN-1:0] rvfi_rd_wdata
);
  rvprof_event_monitor #(.XLEN(XLEN), .NRET(NRET)) monitor (.events(1'b0), .*);
endmodule

// The same, with up to eight counters. NAMES is a list such as "misses,stalls", and `events` has a
// field of EVENT_BITS for each, the first name's lowest: how many happened in this cycle. They are
// charged to the first instruction that retires in this cycle or later.
module rvprof_event_monitor #(
    parameter int    XLEN       = 32,
    parameter int    NRET       = 1,
    parameter string NAMES      = "",
    parameter int    COUNTERS   = 1,
    parameter int    EVENT_BITS = 1
) (
    input wire                           clk,
    input wire [                   31:0] hart_id,
    input wire [               NRET-1:0] rvfi_valid,
    input wire [          NRET*XLEN-1:0] rvfi_pc_rdata,
    input wire [            NRET*32-1:0] rvfi_insn,
    input wire [               NRET-1:0] rvfi_trap,
    input wire [               NRET-1:0] rvfi_intr,
    input wire [             NRET*5-1:0] rvfi_rd_addr,
    input wire [          NRET*XLEN-1:0] rvfi_rd_wdata,
    input wire [COUNTERS*EVENT_BITS-1:0] events
);
  // These are in librvprof. Its source explains them, in rtl_harness/dpi/dpi.h.
  import "DPI-C" function chandle rvprof_dpi_attach(string path, string names, int counters);
  import "DPI-C" function string rvprof_dpi_next_plusarg();
  import "DPI-C" function void rvprof_dpi_plusarg(string value);
  import "DPI-C" function void rvprof_dpi_start();
  import "DPI-C" function void rvprof_dpi_select_hart(chandle self, int unsigned id);
  import "DPI-C" function int rvprof_dpi_retire(
    chandle self, longint unsigned cycle, longint unsigned pc, int unsigned insn,
    longint unsigned rd, longint unsigned rd_value);
  import "DPI-C" function void rvprof_dpi_flag(chandle self, bit valid, bit trap, bit intr);
  import "DPI-C" function void rvprof_dpi_count(chandle self, int counter, longint unsigned amount);
  import "DPI-C" function void rvprof_dpi_finish();

  localparam bit HasCounters = NAMES != "";

  // Initialisers run before any initial block, so all instances are known when the first starts.
  chandle self = rvprof_dpi_attach($sformatf("%m"), NAMES, COUNTERS);
  longint unsigned cycle, last_cycle, selected_hart, uncharged[COUNTERS];
  bit any_uncharged;

  initial begin
    string name, value;
    cycle = 0;
    last_cycle = '1;
    selected_hart = '1;
    uncharged = '{default: 0};
    any_uncharged = 0;
`ifdef VERILATOR
    // Adding no arguments keeps the queries from aborting where commandArgs was never called.
    $c("Verilated::threadContextp()->commandArgsAdd(0, static_cast<const char**>(nullptr));");
`endif
    forever begin
      name = rvprof_dpi_next_plusarg();
      if (name == "") break;
      if ($value$plusargs({name, "%s"}, value)) rvprof_dpi_plusarg(value);
    end
    rvprof_dpi_start();
  end

  // A testbench pays for this on every cycle, so whatever is rare is a call of its own. It is one
  // block, since Verilator folds `lane` into constants in a loop but not in a task.
  always @(posedge clk) begin
    cycle++;
    if (events != 0) begin
      for (int i = 0; i < COUNTERS; i++) uncharged[i] += 64'(events[i*EVENT_BITS+:EVENT_BITS]);
      any_uncharged = 1;
    end
    for (int lane = 0; lane < NRET; lane++) begin
      // Read once, so that Verilator inlines an expression which drives the port.
      automatic bit valid = rvfi_valid[lane], trap = rvfi_trap[lane];
      if (valid | trap) begin
        if (64'(hart_id) != selected_hart) begin
          selected_hart = 64'(hart_id);
          rvprof_dpi_select_hart(self, hart_id);
        end
        if (trap | rvfi_intr[lane]) rvprof_dpi_flag(self, valid, trap, rvfi_intr[lane]);
        if (rvprof_dpi_retire(self, cycle, 64'(rvfi_pc_rdata[lane*XLEN+:XLEN]),
                              rvfi_insn[lane*32+:32], 64'(rvfi_rd_addr[lane*5+:5]),
                              64'(rvfi_rd_wdata[lane*XLEN+:XLEN])) != 0) last_cycle = cycle;
        if (HasCounters && any_uncharged) begin
          for (int i = 0; i < COUNTERS; i++) begin
            if (uncharged[i] != 0) rvprof_dpi_count(self, i, uncharged[i]);
            uncharged[i] = 0;
          end
          any_uncharged = 0;
        end
      end
    end
  end

  // A $finish in the block above changes how Verilator orders a core's logic, by 4% on Ibex.
  always @(posedge clk) if (cycle == last_cycle) $finish;

  final rvprof_dpi_finish();
endmodule

// verilator lint_restore

// hart_id may have any width: many cores give XLEN bits, and some one.
`ifdef VERILATOR
`verilator_config
lint_off -rule WIDTH -file "*" -match "Input port connection 'hart_id' expects 32 bits*"
`verilog
`endif
