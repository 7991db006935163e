// Shows in a waveform which function and task a hart is in. It needs an rvprof_monitor that watches
// the hart. The names are ASCII, and change at the falling edge after the monitor takes a record.

// verilator lint_save
// verilator lint_off TIMESCALEMOD
// verilator lint_off BLKSEQ
module rvprof_signals (
    input  wire         clk,
    input  wire [ 31:0] hart,           // Its number in the profile.
    output bit  [511:0] function_name,
    output bit  [511:0] task_name
);
  import "DPI-C" function longint unsigned rvprof_dpi_current(int unsigned id, bit of_task);
  import "DPI-C" function void rvprof_dpi_name(longint unsigned key, output bit [511:0] name);

  longint unsigned function_key, task_key;

  always @(negedge clk) begin
    automatic longint unsigned key = rvprof_dpi_current(hart, 0);
    if (key != function_key) rvprof_dpi_name(key, function_name);
    function_key = key;
    key = rvprof_dpi_current(hart, 1);
    if (key != task_key) rvprof_dpi_name(key, task_name);
    task_key = key;
  end
endmodule
// verilator lint_restore
