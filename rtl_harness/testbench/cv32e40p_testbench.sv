// CV32E40P on the board. The alarm's lines are interrupts 16 to 18.
module cv32e40p_testbench (
    input logic        clk,
    input logic        reset_n,
    input logic [31:0] entry
);
  logic instr_req_o, instr_gnt_i, instr_rvalid_i, data_req_o, data_gnt_i, data_rvalid_i, data_we_o;
  logic [31:0] instr_addr_o, instr_rdata_i, data_addr_o, data_wdata_o, data_rdata_i, irq_i;
  logic [3:0] data_be_o;

  obi_board board (.retired(core.core_i.mhpmevent_minstret), .*);

  // verilator lint_off PINMISSING
  cv32e40p_top core (
      .clk_i(clk),
      .rst_ni(reset_n),
      .boot_addr_i(entry),
      .fetch_enable_i(1'b1),
      .instr_req_o, .instr_gnt_i, .instr_rvalid_i, .instr_addr_o, .instr_rdata_i,
      .data_req_o, .data_gnt_i, .data_rvalid_i, .data_we_o, .data_be_o, .data_addr_o,
      .data_wdata_o, .data_rdata_i, .irq_i
  );
  // verilator lint_on PINMISSING
endmodule
