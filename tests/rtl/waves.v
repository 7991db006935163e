// Plays records.hex, a record in every other cycle, into a monitor and rvprof_signals, and dumps
// waves.vcd. It is for both Icarus and Verilator.
module waves;
  parameter RECORDS = 1;
  reg [127:0] records[0:RECORDS-1];
  reg clk = 0, valid = 0;
  reg [31:0] pc = 0, insn = 0, rd = 0, value = 0;
  wire [511:0] function_name, task_name, absent_name;
  integer next = 0;

  rvprof_monitor monitor (clk, 32'd5, valid, pc, insn, 1'b0, 1'b0, rd[4:0], value);
  rvprof_signals present (.clk(clk), .hart(32'd5), .function_name(function_name), .task_name(task_name));
  rvprof_signals absent (.clk(clk), .hart(32'd0), .function_name(absent_name), .task_name());

  always #1 clk = !clk;

  always @(posedge clk) begin
    valid <= !valid;
    if (!valid && next == RECORDS) $finish;
    else if (!valid) begin
      {pc, insn, rd, value} <= records[next];
      next <= next + 1;
    end
  end

  initial begin
    $readmemh("records.hex", records);
    $dumpfile("waves.vcd");
    $dumpvars(1, waves);
  end
endmodule
