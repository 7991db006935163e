// The board behind the two OBI buses of a CORE-V core. A fetch is answered in the next cycle, and a
// data access up to three cycles later than that, by its address.
module obi_board (
    input  logic        clk,
    input  logic        instr_req_o,
    input  logic [31:0] instr_addr_o,
    output logic        instr_gnt_i,
    output logic        instr_rvalid_i,
    output logic [31:0] instr_rdata_i,
    input  logic        data_req_o,
    input  logic        data_we_o,
    input  logic [ 3:0] data_be_o,
    input  logic [31:0] data_addr_o,
    input  logic [31:0] data_wdata_o,
    output logic        data_gnt_i,
    output logic        data_rvalid_i,
    output logic [31:0] data_rdata_i,
    output logic [31:0] irq_i,
    input  logic        retired
);
  import "DPI-C" function int unsigned memory_read(int unsigned address);

  logic software_irq, timer_irq;
  logic [2:0] lines;
  bit [2:0] cycles_to_answer;

  assign instr_gnt_i = instr_req_o;
  assign data_gnt_i = data_req_o && cycles_to_answer <= 1;
  assign data_rvalid_i = cycles_to_answer == 1;
  assign irq_i = {13'd0, lines, 8'd0, timer_irq, 3'd0, software_irq, 3'd0};

  always @(posedge clk) begin
    instr_rvalid_i <= instr_req_o;
    if (instr_req_o) instr_rdata_i <= memory_read(instr_addr_o);
    if (data_gnt_i) cycles_to_answer <= 3'd1 + 3'(data_addr_o[3:2]);
    else if (cycles_to_answer != 0) cycles_to_answer <= cycles_to_answer - 1;
  end

  // verilator lint_off PINCONNECTEMPTY
  board board (
      .request(data_gnt_i),
      .address(data_addr_o & ~32'd3),
      .write_mask(data_we_o ? data_be_o : 4'd0),
      .write_data(data_wdata_o),
      .read_data(data_rdata_i),
      .answer(),
      .error(),
      .*
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
