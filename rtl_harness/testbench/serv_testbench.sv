// SERV on the board, with compressed instructions. It starts in the boot ROM.
module serv_testbench (
    input logic        clk,
    input logic        reset_n,
    // verilator lint_off UNUSEDSIGNAL
    input logic [31:0] entry
);
  logic error, software_irq;
  logic [2:0] lines;
  // verilator lint_on UNUSEDSIGNAL
  import "DPI-C" function int unsigned memory_read(int unsigned address);

  logic fetch, fetched, waiting, write, answer, timer_irq;
  logic [31:0] fetch_address, instruction, address, write_data, read_data;
  logic [3:0] bytes;

  // An earlier answer would cut short the register file's last write.
  bit [1:0] cycles_fetching;
  assign fetched = cycles_fetching == 3;

  always @(posedge clk) begin
    cycles_fetching <= reset_n && fetch ? cycles_fetching + 1 : 0;
    if (fetch) instruction <= memory_read(fetch_address & ~32'd3);
  end

  board board (
      .request(waiting && !answer),
      .write_mask(write ? bytes : 4'b0),
      .retired(core.cpu.cnt_done && core.cpu.ctrl_pc_en),
      .*
  );

  // verilator lint_off PINMISSING
  serv_rf_top #(.RESET_PC(32'hffff_0080), .COMPRESSED(1)) core (
      .clk,
      .i_rst(!reset_n),
      .i_timer_irq(timer_irq),
      .o_ibus_cyc(fetch),
      .o_ibus_adr(fetch_address),
      .i_ibus_ack(fetched),
      .i_ibus_rdt(instruction),
      .o_dbus_cyc(waiting),
      .o_dbus_adr(address),
      .o_dbus_we(write),
      .o_dbus_sel(bytes),
      .o_dbus_dat(write_data),
      .i_dbus_ack(answer),
      .i_dbus_rdt(read_data)
  );
  // verilator lint_on PINMISSING
endmodule
