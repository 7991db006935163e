// A made-up hart with two lanes, for rvprof_pc_event_monitor. From 0x1000 it calls 0x2000 twice, and
// then spins. That function is a nop and a ret, which retire together after a long wait.
module pc_events (
    input wire clk
);
  reg [7:0] cycle = 0;
  always @(posedge clk) cycle <= cycle + 1;

  localparam [31:0] Nop = 'h13, Ret = 'h8067, Spin = 'h6f;
  reg [1:0] valid;
  reg [63:0] pc, insn;
  always @* begin
    case (cycle)
      1: {valid, pc, insn} = {2'b01, 64'h1000, 32'd0, Nop};
      2: {valid, pc, insn} = {2'b01, 64'h1004, 64'h7fd000ef};  // jal 0x2000
      100, 200: {valid, pc, insn} = {2'b11, 64'h2004_00002000, Ret, Nop};
      101: {valid, pc, insn} = {2'b01, 64'h1008, 64'h7f9000ef};  // jal 0x2000
      default: {valid, pc, insn} = {1'b0, cycle > 200, 64'h100c, 32'd0, Spin};
    endcase
  end

  // One of these two runs before the monitor in each cycle, and the other after it.
  wire at_once = cycle == 100 || cycle == 200;
  rvprof_pc_event_monitor #(.NAME("first"), .IN_FLIGHT(1)) first (clk, at_once, 32'h2004);
  rvprof_monitor #(.NRET(2)) rvprof (clk, 32'd5, valid, pc, insn, 2'd0, 2'd0, 10'd0, 64'd0);
  rvprof_pc_event_monitor #(.NAME("last"), .IN_FLIGHT(0)) last (clk, at_once, 32'h2000);

  // Three in each of 90 cycles of the first call, at the middle of the ret.
  wire [1:0] stalls = cycle >= 5 && cycle < 95 ? 2'd3 : 2'd0;
  rvprof_pc_event_monitor #(.NAME("stalls"), .EVENT_BITS(2), .MONITOR("")) early (clk, stalls, 32'h2006);

  // The spin is predicted long before it is reached, and once more just in time.
  wire guess = cycle == 50 || cycle == 150;
  rvprof_pc_event_monitor #(.NAME("guesses"), .IN_FLIGHT(4)) squashed (clk, guess, 32'h100c);

  rvprof_pc_event_monitor #(.NAME("lost"), .MONITOR("rv")) stray (clk, guess, 32'h100c);
endmodule
