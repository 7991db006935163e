// Two cores that spin, for farm.cpp. One retires in every cycle and has an event in each. The other
// retires in every second cycle, and has three events in each.
module farm (
    input logic        clk,
    input logic [31:0] first_hart
);
  bit odd;
  always_ff @(posedge clk) odd <= !odd;

  wire [31:0] rvfi_pc_rdata = 'h1000, rvfi_insn = 'h6f, rvfi_rd_wdata = 0;
  wire [4:0] rvfi_rd_addr = 0;
  wire rvfi_trap = 0, rvfi_intr = 0;

  rvprof_event_monitor #(.NAMES("fast")) fast (
      .hart_id(first_hart), .rvfi_valid(1'b1), .events(1'b1), .*
  );
  rvprof_event_monitor #(.NAMES("slow"), .EVENT_BITS(2)) slow (
      .hart_id(first_hart + 1), .rvfi_valid(odd), .events(2'd3), .*
  );
endmodule
