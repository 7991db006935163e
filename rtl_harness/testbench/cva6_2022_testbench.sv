// CVA6 on the board. Its 64-bit AXI bus is served one transaction at a time, in two words a beat.
// Writes have one beat, and there are no atomics. The alarm's first line is the external interrupt.
module cva6_2022_testbench (
    input logic        clk,
    input logic        reset_n,
    input logic [31:0] entry
);
  // verilator lint_off UNUSEDSIGNAL
  ariane_axi::req_t bus;
  logic answer, error;
  logic [2:0] lines;
  // verilator lint_on UNUSEDSIGNAL
  ariane_axi::resp_t reply;

  enum bit [1:0] {Idle, LowWord, HighWord, Replying} state;
  logic is_write, software_irq, timer_irq;
  ariane_axi::id_t id;
  logic [31:3] beat;
  logic [31:0] read_data, low_word;
  logic [63:0] data;
  logic [7:0] beats_left, strobes;

  wire is_high = state == HighWord;
  // verilator lint_off UNOPTFLAT
  wire starts_write = state == Idle && bus.aw_valid && bus.w_valid;
  wire starts_read = state == Idle && bus.ar_valid && !starts_write;
  // verilator lint_on UNOPTFLAT

  always_comb begin
    reply = '0;
    {reply.aw_ready, reply.w_ready, reply.ar_ready} = {starts_write, starts_write, starts_read};
    {reply.b_valid, reply.b.id} = {state == Replying && is_write, id};
    {reply.r_valid, reply.r.id} = {state == Replying && !is_write, id};
    {reply.r.data, reply.r.last} = {read_data, low_word, beats_left == 0};
  end

  always @(posedge clk) begin
    if (starts_write) begin
      {state, is_write, id, beat, beats_left} <= {LowWord, 1'b1, bus.aw.id, bus.aw.addr[31:3], 8'd0};
      {data, strobes} <= {bus.w.data, bus.w.strb};
    end else if (starts_read) begin
      {state, is_write, id, beat} <= {LowWord, 1'b0, bus.ar.id, bus.ar.addr[31:3]};
      {beats_left, strobes} <= {bus.ar.len, 8'd0};
    end else if (state == LowWord) begin
      state <= HighWord;
    end else if (state == HighWord) begin
      {state, low_word} <= {Replying, read_data};
    end else if (state == Replying && (is_write ? bus.b_ready : bus.r_ready)) begin
      state <= beats_left == 0 ? Idle : LowWord;
      {beat, beats_left} <= {beat + 29'd1, beats_left - 8'd1};
    end
  end

  board board (
      .request(state == LowWord || is_high),
      .address({beat, is_high, 2'b0}),
      .write_mask(is_high ? strobes[7:4] : strobes[3:0]),
      .write_data(is_high ? data[63:32] : data[31:0]),
      .retired(core.commit_ack[0]),
      .*
  );

  // verilator lint_off PINMISSING
  cva6 core (
      .clk_i(clk),
      .rst_ni(reset_n),
      .boot_addr_i(entry),
      .irq_i({1'b0, lines[0]}),
      .ipi_i(software_irq),
      .time_irq_i(timer_irq),
      .axi_req_o(bus),
      .axi_resp_i(reply)
  );
  // verilator lint_on PINMISSING
endmodule
