// PicoRV32 on the board. It starts in the boot ROM, and takes interrupts at 0x10. The alarm's lines
// are IRQs 3 to 5.
module picorv32_testbench (
    input logic        clk,
    input logic        reset_n,
    // verilator lint_off UNUSEDSIGNAL
    input logic [31:0] entry
);
  logic error, software_irq, timer_irq;
  // verilator lint_on UNUSEDSIGNAL
  logic waiting, answer, retired, halted;
  logic [31:0] address, write_data, read_data;
  logic [3:0] write_mask;
  logic [2:0] lines;

  board board (.request(waiting && !answer), .*);

  always @(posedge clk) if (halted && retired) $finish;

  // verilator lint_off PINMISSING
  picorv32 #(
      .COMPRESSED_ISA(1),
      .BARREL_SHIFTER(1),
      .ENABLE_MUL(1),
      .ENABLE_DIV(1),
      .ENABLE_IRQ(1),
      .LATCHED_IRQ(32'h7),
      .PROGADDR_RESET(32'hffff_0080)
  ) core (
      .clk,
      .resetn(reset_n),
      .trap(halted),
      .mem_valid(waiting),
      .mem_ready(answer),
      .mem_addr(address),
      .mem_wdata(write_data),
      .mem_wstrb(write_mask),
      .mem_rdata(read_data),
      .irq(32'(lines) << 3),
      .rvfi_valid(retired)
  );
  // verilator lint_on PINMISSING
endmodule
