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

  // A module that nothing names would be a second top module in designs that do not use it.
  if (0) begin : never
    rvprof_interrupt_monitor interrupts (.clk, .requests(32'd0));
    rvprof_pc_event_monitor pc_events (.clk, .events(1'b0), .pc(32'd0));
  end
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
  import "DPI-C" function string rvprof_dpi_all_counters();
  import "DPI-C" function void rvprof_dpi_expect_counters(string names);
  import "DPI-C" function string rvprof_dpi_next_plusarg();
  import "DPI-C" function void rvprof_dpi_plusarg(string value);
  import "DPI-C" function void rvprof_dpi_start();
  import "DPI-C" function void rvprof_dpi_select_hart(chandle self, int unsigned id);
  import "DPI-C" function int rvprof_dpi_retire(
    chandle self, longint unsigned cycle, longint unsigned pc, int unsigned insn,
    longint unsigned rd, longint unsigned rd_value);
  import "DPI-C" function void rvprof_dpi_flag(chandle self, bit valid, bit trap, bit intr);
  import "DPI-C" function void rvprof_dpi_unknown(chandle self, int unsigned signals);
  import "DPI-C" function void rvprof_dpi_count(chandle self, int counter, longint unsigned amount);
  import "DPI-C" function int rvprof_dpi_detach(chandle self, bit failed);
  import "DPI-C" function void rvprof_dpi_finish();

  localparam bit HasCounters = NAMES != "";
  localparam int GoOn = 0, Finish = 1;  // Any other answer asks to attach again.

  // A cast to one of these makes X and Z zeros.
  typedef bit [31:0] id_t;
  typedef bit [EVENT_BITS-1:0] amount_t;

  // Initialisers run before any initial block, so all instances are known when the first starts.
  chandle first_self = rvprof_dpi_attach($sformatf("%m"), NAMES, COUNTERS);
  chandle self;
  longint unsigned cycle, selected_hart, uncharged[COUNTERS];
  bit any_uncharged;
  string path, all_counters;

  // These three are rare. Inlined, they would cost registers and strings on every cycle.
  function automatic void start();
    /* verilator no_inline_task */
    string name, value;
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
  endfunction

  // A model restored from a checkpoint runs no initial block, so its first record does this.
  function automatic chandle attach_and_retire(
      const ref string saved_path, saved_counters, input int unsigned id, bit valid, trap, intr,
      longint unsigned now, pc, int unsigned insn, longint unsigned rd, rd_value);
    /* verilator no_inline_task */
    chandle made;
    rvprof_dpi_expect_counters(saved_counters);
    made = rvprof_dpi_attach(saved_path, NAMES, COUNTERS);
    start();
    if (valid) rvprof_dpi_select_hart(made, id);
    rvprof_dpi_flag(made, valid, trap, intr);
    void'(rvprof_dpi_retire(made, now, pc, insn, rd, rd_value));
    return made;
  endfunction

  // Another instance may have asked already, and a second $finish would exit at once.
  function automatic void finish_once();
    /* verilator no_inline_task */
`ifdef VERILATOR
    if ($c1("Verilated::threadContextp()->gotFinish()")) return;
`endif
    $finish;
  endfunction

  function automatic int retire(longint unsigned pc, int unsigned insn, longint unsigned rd, value);
`ifdef VERILATOR
    // The wrapper that an import with a result gets would be a tenth of rvprof's whole cost.
    return $c32("__builtin_expect(rvprof_dpi_retire(reinterpret_cast<void*>(", self, "), ", cycle,
                ", ", pc, ", ", insn, ", ", rd, ", ", value, "), 0)");
`else
    return rvprof_dpi_retire(self, cycle, pc, insn, rd, value);
`endif
  endfunction

  initial begin
    self = first_self;
    cycle = 1;
    uncharged = '{default: 0};
    any_uncharged = 0;
    selected_hart = '1;
    path = $sformatf("%m");
    start();
    all_counters = rvprof_dpi_all_counters();
  end

  // Counting in the block below changes how Verilator orders a core's logic, by 4% on Ibex.
  always @(posedge clk) cycle <= cycle + 1;

  // A testbench pays for this on every cycle, so whatever is rare is a call of its own. It is one
  // block, since Verilator folds `lane` into constants in a loop but not in a task.
  always @(posedge clk) begin
    if (events != 0) begin
      for (int i = 0; i < COUNTERS; i++) begin
        uncharged[i] += 64'(amount_t'(events[i*EVENT_BITS+:EVENT_BITS]));
      end
      any_uncharged = 1;
    end
    for (int lane = 0; lane < NRET; lane++) begin
      // Read once, so that Verilator inlines an expression which drives the port.
      automatic bit valid = rvfi_valid[lane], trap = rvfi_trap[lane];
      automatic int answer = GoOn;
`ifndef VERILATOR
      automatic bit [3:0] unknown = {
        $isunknown(rvfi_rd_wdata[lane*XLEN+:XLEN]), $isunknown(rvfi_rd_addr[lane*5+:5]),
        $isunknown(rvfi_insn[lane*32+:32]), $isunknown(rvfi_pc_rdata[lane*XLEN+:XLEN])
      };
      if ($isunknown(rvfi_valid[lane])) rvprof_dpi_unknown(self, 1);
      if ((valid | trap) && unknown != 0) rvprof_dpi_unknown(self, 32'({unknown, 1'b0}));
`endif
      if (valid | trap) begin
        // Two tests of `valid` keep Verilator from joining them to this one, which is seldom true.
        if (64'(id_t'(hart_id)) != selected_hart) begin
          selected_hart = valid ? 64'(id_t'(hart_id)) : selected_hart;
          if (valid) rvprof_dpi_select_hart(self, hart_id);
        end
        if (trap | rvfi_intr[lane]) rvprof_dpi_flag(self, valid, trap, rvfi_intr[lane]);
        answer = retire(64'(rvfi_pc_rdata[lane*XLEN+:XLEN]), rvfi_insn[lane*32+:32],
                        64'(rvfi_rd_addr[lane*5+:5]), 64'(rvfi_rd_wdata[lane*XLEN+:XLEN]));
        if (answer != GoOn) begin
          if (answer == Finish) begin
            finish_once();
          end else begin
            self = attach_and_retire(
                path, all_counters, hart_id, valid, trap, rvfi_intr[lane], cycle,
                64'(rvfi_pc_rdata[lane*XLEN+:XLEN]), rvfi_insn[lane*32+:32],
                64'(rvfi_rd_addr[lane*5+:5]), 64'(rvfi_rd_wdata[lane*XLEN+:XLEN]));
            selected_hart = '1;
          end
        end
        if (HasCounters && any_uncharged) begin
          any_uncharged = !valid;
          for (int i = 0; i < COUNTERS; i++) begin
            if (valid && uncharged[i] != 0) begin
              rvprof_dpi_count(self, i, uncharged[i]);
              uncharged[i] = 0;
            end
          end
        end
      end
    end
  end

  final begin
    automatic bit failed = 0;
`ifdef VERILATOR
    // A testbench may keep $fatal and $stop from aborting.
    failed = $c1("Verilated::threadContextp()->gotError()");
`endif
    if (rvprof_dpi_detach(self, failed) != 0) rvprof_dpi_finish();
  end

`ifdef VERILATOR
`systemc_imp_header
extern "C" int rvprof_dpi_retire(void*, unsigned long long, unsigned long long, unsigned int,
                                 unsigned long long, unsigned long long);
`verilog
`endif
endmodule

// Times interrupt latency for the hart of another monitor: the instance MONITOR in the same scope,
// with the same clk. Bit N of `requests` is the line of the interrupt with cause N, as in mip.
module rvprof_interrupt_monitor #(
    parameter string MONITOR = "rvprof",
    parameter int    LINES   = 32
) (
    input wire             clk,
    input wire [LINES-1:0] requests
);
  import "DPI-C" function chandle rvprof_dpi_find(string path, string name, bit is_required);
  import "DPI-C" function bit rvprof_dpi_request(
    chandle monitor, longint unsigned cycle, longint unsigned earlier, longint unsigned lines);

  typedef bit [LINES-1:0] lines_t;

  chandle monitor;
  longint unsigned cycle;
  lines_t earlier;
  longint unsigned sent;  // The same. As an argument, `earlier` would be loaded on every cycle.
  string path;

  // A model restored from a checkpoint has to find its monitor again.
  function automatic chandle send(const ref string own_path, input chandle known,
                                  longint unsigned now, old_lines, new_lines);
    /* verilator no_inline_task */
    chandle found;
    if (rvprof_dpi_request(known, now, old_lines, new_lines)) return known;
    found = rvprof_dpi_find(own_path, MONITOR, 0);
    void'(rvprof_dpi_request(found, now, old_lines, new_lines));
    return found;
  endfunction

  initial begin
    cycle = 1;
    earlier = 0;
    sent = 0;
    path = $sformatf("%m");
    monitor = rvprof_dpi_find(path, MONITOR, 1);
  end

  always @(posedge clk) begin
    // Read once, so that Verilator inlines an expression which drives the port.
    automatic lines_t lines = requests;
    if (lines != earlier) begin
      earlier = lines;
      monitor = send(path, monitor, cycle, sent, 64'(lines));
      sent = 64'(earlier);
    end
    cycle++;
  end
endmodule

// One more counter, NAME, for the hart of another monitor: the instance MONITOR in the same scope,
// or for "" the nearest, with the same clk. `events` says how many the instruction at `pc` raises in
// this cycle. They are charged to it when it retires, in this cycle or later. If more than IN_FLIGHT
// others retire first, it was squashed, and they are counted apart.
module rvprof_pc_event_monitor #(
    parameter string MONITOR    = "rvprof",
    parameter string NAME       = "",
    parameter int    XLEN       = 32,
    parameter int    EVENT_BITS = 1,
    parameter int    IN_FLIGHT  = 32
) (
    input wire                  clk,
    input wire [EVENT_BITS-1:0] events,
    input wire [      XLEN-1:0] pc
);
  import "DPI-C" function void rvprof_dpi_expect_counters(string names);
  import "DPI-C" function chandle rvprof_dpi_find(string path, string name, bit is_required);
  import "DPI-C" function int rvprof_dpi_add_counter(chandle monitor, string name);
  import "DPI-C" function bit rvprof_dpi_count_at(
    chandle monitor, int counter, longint unsigned amount, longint unsigned cycle,
    longint unsigned pc, int unsigned in_flight);

  typedef bit [EVENT_BITS-1:0] amount_t;

  function automatic bit announce();
    rvprof_dpi_expect_counters(NAME);
    return 1;
  endfunction

  // Initialisers run before any initial block, so the name is known when the profile starts.
  bit is_announced = announce();
  chandle monitor;
  int counter;
  longint unsigned cycle;
  string path;

  // A model restored from a checkpoint has to find its monitor again.
  function automatic chandle find_again(const ref string own_path, output int position);
    /* verilator no_inline_task */
    chandle found = rvprof_dpi_find(own_path, MONITOR, 0);
    position = rvprof_dpi_add_counter(found, NAME);
    return found;
  endfunction

  initial begin
    cycle = 0;
    path = $sformatf("%m");
    monitor = rvprof_dpi_find(path, MONITOR, is_announced);
    counter = rvprof_dpi_add_counter(monitor, NAME);
  end

  wire [63:0] amount = 64'(amount_t'(events));

  always @(posedge clk) begin
    cycle++;
    if (amount != 0) begin
      if (!rvprof_dpi_count_at(monitor, counter, amount, cycle, 64'(pc), IN_FLIGHT)) begin
        monitor = find_again(path, counter);
        void'(rvprof_dpi_count_at(monitor, counter, amount, cycle, 64'(pc), IN_FLIGHT));
      end
    end
  end
endmodule

// verilator lint_restore

// hart_id may have any width: many cores give XLEN bits, and some one.
`ifdef VERILATOR
`verilator_config
lint_off -rule WIDTH -file "*" -match "Input port connection 'hart_id' expects 32 bits*"
`verilog
`endif
