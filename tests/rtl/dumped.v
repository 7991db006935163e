// Two PicoRV32s run firmware.hex, and the simulator dumps them. It is for both Icarus and Verilator.
// The second has a slower clock, whose edges never meet the first's. It is reset once more, in a
// cycle in which its rvfi_valid is high.
`timescale 1ns / 1ps
module dumped;
  reg clk = 0, slow_clk = 0;
  integer cycle = 0;
  wire first_halted, second_halted;
  reg was_reset = 0;
  wire resets_again = cycle > 300 && second.core.rvfi_valid && !was_reset;

  system first (.clk(clk), .resetn(cycle > 3), .halted(first_halted));
  system second (.clk(slow_clk), .resetn(cycle > 20 && !resets_again), .halted(second_halted));

`ifdef __ICARUS__
  `define MONITOR(name, unit) rvprof_monitor name ( \
      unit.clk, 32'd0, unit.core.rvfi_valid & unit.resetn, unit.core.rvfi_pc_rdata, unit.core.rvfi_insn, \
      unit.core.rvfi_trap & unit.resetn, unit.core.rvfi_intr, unit.core.rvfi_rd_addr, \
      unit.core.rvfi_rd_wdata);
  `MONITOR(first_monitor, first)
  `MONITOR(second_monitor, second)
`endif

  initial begin
    $readmemh("firmware.hex", first.ram);
    $readmemh("firmware.hex", second.ram);
    $dumpfile("run.dump");
    $dumpvars(0, first, second);
  end

  always #2 clk = !clk;
  always #3 slow_clk = !slow_clk;
  always @(posedge slow_clk) begin
    cycle <= cycle + 1;
    if (resets_again) was_reset <= 1;
  end
  always @(negedge slow_clk) if (first_halted && second_halted) $finish;
endmodule
