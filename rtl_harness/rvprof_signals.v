// rvprof_signals.sv in Verilog-2001, for Icarus.
module rvprof_signals (
    input  wire         clk,
    input  wire [ 31:0] hart,               // Its number in the profile.
    output reg  [511:0] function_name = 0,
    output reg  [511:0] task_name = 0
);
  reg [63:0] key, function_key = 0, task_key = 0;

  always @(negedge clk) begin
    $rvprof_current(key, hart, 0);
    if (key != function_key) $rvprof_name(key, function_name);
    function_key = key;
    $rvprof_current(key, hart, 1);
    if (key != task_key) $rvprof_name(key, task_name);
    task_key = key;
  end
endmodule
