// Attaches rvprof to every VeeR EL2. It joins the trace port, which has no register writes, with the
// three write ports of the register file. It needs no define.
bind el2_veer_wrapper rvprof_veer_el2 rvprof (
    .will_write(veer.dec.decode.i0_wen_r),
    .write_enables({veer.dec.exu_div_wren, veer.dec.dec_nonblock_load_wen, veer.dec.dec_i0_wen_r}),
    .write_addresses({
      veer.dec.div_waddr_wb, veer.dec.dec_nonblock_load_waddr, veer.dec.dec_i0_waddr_r
    }),
    .write_values({
      veer.dec.exu_div_result, veer.dec.lsu_nonblock_load_data, veer.dec.dec_i0_wdata_r
    }),
    .*
);

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off VARHIDDEN
module rvprof_veer_el2 (
    input wire             clk,
    input wire             rst_l,
    input wire [31:4]      core_id,
    input wire             trace_rv_i_valid_ip,
    input wire [31:0]      trace_rv_i_address_ip,
    input wire [31:0]      trace_rv_i_insn_ip,
    input wire             trace_rv_i_exception_ip,
    input wire             trace_rv_i_interrupt_ip,
    input wire             will_write,
    input wire [2:0]       write_enables,  // Port 0 writes at once; loads and divisions, later.
    input wire [2:0][ 4:0] write_addresses,
    input wire [2:0][31:0] write_values
);
  // The trace port is a cycle behind the register file.
  logic writes;
  logic [2:0] enables;
  logic [2:0][4:0] addresses;
  logic [2:0][31:0] values;
  always_ff @(posedge clk) begin
    {writes, enables} <= {will_write, write_enables};
    {addresses, values} <= {write_addresses, write_values};
  end

  // An interrupt is a record of its own, which repeats the last pc.
  wire commits = trace_rv_i_valid_ip && !trace_rv_i_interrupt_ip;
  wire [4:0] rd = commits && writes && !trace_rv_i_exception_ip ? addresses[0] : 5'd0;

  // An instruction waits here for its result, and those behind it for their turn. It goes without
  // if a later one writes the same register, or if the ring fills, as after a bus error.
  struct packed {
    logic trap, intr;
    logic [4:0] rd;
    logic [31:0] pc, word;
  } ring[256], oldest;
  logic [31:0] results[256];
  logic [255:0] has_result;
  logic [7:0] head, tail, last_writer[32];
  logic was_interrupted;

  assign oldest = ring[head];
  wire is_waiting = oldest.rd != 0 && !has_result[head] && last_writer[oldest.rd] == head;
  wire retires = head != tail && (!is_waiting || tail + 8'd1 == head);

  always_ff @(posedge clk or negedge rst_l) begin
    if (!rst_l) begin
      {was_interrupted, head, tail} <= '0;
    end else begin
      if (trace_rv_i_valid_ip) was_interrupted <= trace_rv_i_interrupt_ip;
      if (commits) tail <= tail + 8'd1;
      if (retires) head <= head + 8'd1;
    end
  end

  always_ff @(posedge clk) begin
    if (commits) begin
      ring[tail] <= {
        trace_rv_i_exception_ip, was_interrupted, rd, trace_rv_i_address_ip, trace_rv_i_insn_ip
      };
      last_writer[rd] <= tail;
      has_result[tail] <= 1'b0;
    end
    for (int port = 0; port < 3; port++) begin
      automatic logic [7:0] writer = addresses[port] == rd ? tail : last_writer[addresses[port]];
      if (enables[port] && addresses[port] != 0 && (port != 0 || commits)) begin
        results[writer] <= values[port];
        has_result[writer] <= 1'b1;
      end
    end
  end

  rvprof_monitor monitor (
      .clk,
      .hart_id({core_id, 4'd0}),
      .rvfi_valid(retires),
      .rvfi_pc_rdata(oldest.pc),
      .rvfi_insn(oldest.word),
      .rvfi_trap(retires && oldest.trap),
      .rvfi_intr(oldest.intr),
      .rvfi_rd_addr(has_result[head] ? oldest.rd : 5'd0),
      .rvfi_rd_wdata(results[head])
  );
endmodule
// verilator lint_restore
