// Ibex on the board. The alarm's lines are fast interrupt 0, the NMI and the debug request.
module ibex_testbench (
    input logic        clk,
    input logic        reset_n,
    input logic [31:0] entry
);
  import "DPI-C" function int unsigned memory_read(int unsigned address);

  // Ibex starts 0x80 bytes into its vector table. Firmware laid out otherwise takes the boot ROM.
  wire [31:0] boot_address = entry[7:0] == 8'h80 ? entry - 32'h80 : 32'hffff_0000;

  logic fetch, fetched, request, write, answer, error, software_irq, timer_irq, retired;
  logic [31:0] fetch_address, instruction, address, write_data, read_data;
  logic [3:0] bytes;
  logic [2:0] lines;

  always @(posedge clk) begin
    fetched <= fetch;
    if (fetch) instruction <= memory_read(fetch_address);
  end

  board board (.write_mask(write ? bytes : 4'b0), .*);

  // verilator lint_off PINMISSING
  ibex_top #(.MHPMCounterNum(2)) core (
      .clk_i(clk),
      .rst_ni(reset_n),
      .scan_rst_ni(1'b1),
      .hart_id_i(32'd0),
      .boot_addr_i(boot_address),
      .fetch_enable_i(ibex_pkg::IbexMuBiOn),
      .instr_req_o(fetch),
      .instr_gnt_i(fetch),
      .instr_rvalid_i(fetched),
      .instr_addr_o(fetch_address),
      .instr_rdata_i(instruction),
      .data_req_o(request),
      .data_gnt_i(request),
      .data_rvalid_i(answer),
      .data_we_o(write),
      .data_be_o(bytes),
      .data_addr_o(address),
      .data_wdata_o(write_data),
      .data_rdata_i(read_data),
      .data_err_i(error),
      .irq_software_i(software_irq),
      .irq_timer_i(timer_irq),
      .irq_fast_i(15'(lines[0])),
      .irq_nm_i(lines[1]),
      .debug_req_i(lines[2]),
      .rvfi_valid(retired)
  );
  // verilator lint_on PINMISSING
endmodule
