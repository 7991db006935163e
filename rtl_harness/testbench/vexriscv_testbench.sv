// VexRiscv on the board, as LiteX configures it. The alarm's lines are external interrupts 0 to 2.
// Its data cache holds addresses below 0x8000_0000, so the devices are kept out of it by an alias:
// the core finds them at 0xf000_0000 and up.
module vexriscv_testbench (
    input logic        clk,
    input logic        reset_n,
    input logic [31:0] entry
);
  import "DPI-C" function int unsigned memory_read(int unsigned address);

  logic fetch, fetched, waiting, write, answer, error, software_irq, timer_irq;
  logic [29:0] fetch_word, word;
  logic [31:0] instruction, write_data, read_data;
  logic [3:0] bytes;
  logic [2:0] lines;

  always @(posedge clk) begin
    fetched <= fetch && !fetched;
    if (fetch) instruction <= memory_read({fetch_word, 2'b0});
  end

  board board (
      .request(waiting && !answer),
      .address({word[29:26] == 4'hf ? 4'h0 : word[29:26], word[25:0], 2'b0}),
      .write_mask(write ? bytes : 4'b0),
      .retired(core.lastStageIsFiring),
      .*
  );

  // verilator lint_off PINMISSING
  VexRiscv core (
      .clk,
      .reset(!reset_n),
      .externalResetVector(entry),
      .timerInterrupt(timer_irq),
      .softwareInterrupt(software_irq),
      .externalInterruptArray(32'(lines)),
      .iBusWishbone_STB(fetch),
      .iBusWishbone_ADR(fetch_word),
      .iBusWishbone_ACK(fetched),
      .iBusWishbone_DAT_MISO(instruction),
      .dBusWishbone_STB(waiting),
      .dBusWishbone_ADR(word),
      .dBusWishbone_WE(write),
      .dBusWishbone_SEL(bytes),
      .dBusWishbone_DAT_MOSI(write_data),
      .dBusWishbone_ACK(answer),
      .dBusWishbone_ERR(error),
      .dBusWishbone_DAT_MISO(read_data)
  );
  // verilator lint_on PINMISSING
endmodule
