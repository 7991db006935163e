// rvprof_monitor.sv in Verilog-2001, for Icarus, with the same parameters and ports. Load rvprof.vpi,
// and run with +rvprof_elf=FILE. All instances write one profile.

// Channel 0 is the oldest of a cycle. Only clk, rvfi_valid and rvfi_pc_rdata are needed.
module rvprof_monitor #(
    parameter XLEN = 32,
    parameter NRET = 1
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
  rvprof_event_monitor #(.XLEN(XLEN), .NRET(NRET)) monitor (
      clk, hart_id, rvfi_valid, rvfi_pc_rdata, rvfi_insn, rvfi_trap, rvfi_intr, rvfi_rd_addr,
      rvfi_rd_wdata, 1'b0
  );

  // A module that nothing names would be a second top module in designs that do not use it.
  generate
    if (0) begin : never
      rvprof_interrupt_monitor interrupts (clk, 32'd0);
      rvprof_pc_event_monitor pc_events (clk, 1'b0, 32'd0);
    end
  endgenerate
endmodule

// The same, with up to eight counters. NAMES is a list such as "misses,stalls", and `events` has a
// field of EVENT_BITS for each, the first name's lowest.
module rvprof_event_monitor #(
    parameter XLEN       = 32,
    parameter NRET       = 1,
    parameter NAMES      = "",
    parameter COUNTERS   = 1,
    parameter EVENT_BITS = 1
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
  // The tasks are the functions of rtl_harness/dpi/dpi.h. They read X and Z as 0.
  reg [63:0] self, cycle = 0;
  reg [32:0] selected_hart = 33'h1_0000_0000;
  reg [64*COUNTERS-1:0] uncharged = 0;
  integer lane, i;

  // One channel's signals.
  reg valid, trap, intr;
  reg [XLEN-1:0] pc, rd_value;
  reg [31:0] insn;
  reg [4:0] rd, unknown;

  initial begin
    $rvprof_attach(self, NAMES, COUNTERS);
    #0 $rvprof_start;  // All instances have attached by now.
  end

  always @(posedge clk) begin
    cycle = cycle + 1;
    if (events != 0) begin
      for (i = 0; i < COUNTERS * EVENT_BITS; i = i + 1) begin
        if (events[i]) begin
          uncharged[i/EVENT_BITS*64+:64] = uncharged[i/EVENT_BITS*64+:64] + (64'd1 << i % EVENT_BITS);
        end
      end
    end
    for (lane = 0; lane < NRET; lane = lane + 1) begin
      valid = rvfi_valid[lane] === 1'b1;
      trap  = rvfi_trap[lane] === 1'b1;
      if (!valid && rvfi_valid[lane] !== 1'b0) $rvprof_unknown(self, 1);
      if (valid || trap) retire;
    end
  end

  task retire;
    begin
      intr = rvfi_intr[lane] === 1'b1;
      pc = rvfi_pc_rdata[lane*XLEN+:XLEN];
      insn = rvfi_insn[lane*32+:32];
      rd = rvfi_rd_addr[lane*5+:5];
      rd_value = rvfi_rd_wdata[lane*XLEN+:XLEN];
      unknown = {^rd_value === 1'bx, ^rd === 1'bx, ^insn === 1'bx, ^pc === 1'bx, 1'b0};
      if (unknown != 0) $rvprof_unknown(self, unknown);
      if (valid && {1'b0, hart_id} !== selected_hart) begin
        selected_hart = {1'b0, hart_id};
        $rvprof_select_hart(self, hart_id);
      end
      if (trap || intr) $rvprof_flag(self, valid, trap, intr);
      $rvprof_retire(self, cycle, pc, insn, rd, rd_value);
      if (valid && uncharged != 0) begin
        for (i = 0; i < COUNTERS; i = i + 1) begin
          if (uncharged[i*64+:64] != 0) $rvprof_count(self, i, uncharged[i*64+:64]);
        end
        uncharged = 0;
      end
    end
  endtask
endmodule

// Times interrupt latency for the hart of the instance MONITOR in the same scope.
module rvprof_interrupt_monitor #(
    parameter MONITOR = "rvprof",
    parameter LINES   = 32
) (
    input wire             clk,
    input wire [LINES-1:0] requests
);
  reg [63:0] monitor, cycle = 0;
  reg [LINES-1:0] earlier = 0;

  initial #0 $rvprof_find(monitor, MONITOR);

  always @(posedge clk) begin
    cycle = cycle + 1;
    if (requests !== earlier) begin
      $rvprof_request(monitor, cycle, earlier, requests);
      earlier = requests;
    end
  end
endmodule

// One more counter for the hart of the instance MONITOR in the same scope. Its `events` are charged
// to the instruction at `pc`, if that retires before more than IN_FLIGHT others have.
module rvprof_pc_event_monitor #(
    parameter MONITOR    = "rvprof",
    parameter NAME       = "",
    parameter XLEN       = 32,
    parameter EVENT_BITS = 1,
    parameter IN_FLIGHT  = 32
) (
    input wire                  clk,
    input wire [EVENT_BITS-1:0] events,
    input wire [      XLEN-1:0] pc
);
  reg [63:0] monitor, counter, cycle = 0;

  initial begin
    $rvprof_expect_counters(NAME);
    #0 $rvprof_find(monitor, MONITOR);
    $rvprof_add_counter(counter, monitor, NAME);
  end

  always @(posedge clk) begin
    cycle = cycle + 1;
    if (events != 0) $rvprof_count_at(monitor, counter, events, cycle, pc, IN_FLIGHT);
  end
endmodule
