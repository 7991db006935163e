// Attaches rvprof to every CV32E40X. It watches the write-back stage, since the core's own RVFI is
// in a wrapper that most designs lack and that Verilator rejects. It needs no define.
bind cv32e40x_core rvprof_cv32e40x rvprof (
    // With a CLIC, the fetch of a handler's address passes through the pipeline too.
    .is_done(wb_stage_i.wb_valid_o && !wb_stage_i.ex_wb_pipe_i.instr_meta.clic_ptr),
    .is_last(wb_stage_i.last_op_o || wb_stage_i.abort_op_o),
    .traps(controller_i.controller_fsm_i.exception_in_wb ||
           controller_i.controller_fsm_i.trigger_match_in_wb),
    .pc(wb_stage_i.ex_wb_pipe_i.pc),
    .word(wb_stage_i.ex_wb_pipe_i.instr.bus_resp.rdata),
    .rd(wb_stage_i.rf_we_wb_o ? wb_stage_i.rf_waddr_wb_o : 5'd0),
    .result(wb_stage_i.rf_wdata_wb_o),
    .*
);

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off VARHIDDEN
module rvprof_cv32e40x (
    input wire        clk_i,
    input wire        rst_ni,
    input wire [31:0] mhartid_i,
    input wire        irq_ack,
    input wire        is_done,
    input wire        is_last,
    input wire        traps,
    input wire [31:0] pc,
    input wire [31:0] word,
    input wire [ 4:0] rd,
    input wire [31:0] result
);
  localparam bit [4:0] Sp = 2;
  wire retires = is_done && is_last;

  // Zcmp and Zcmt instructions take several operations, as may an mret with a CLIC. The first has
  // the pc and the word. Of their writes, the one to sp is reported, or else the last.
  logic was_interrupted, has_begun;
  logic [4:0] earlier_rd;
  logic [31:0] first_pc, first_word, earlier_result;
  wire keeps_earlier = rd == 0 || earlier_rd == Sp;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {was_interrupted, has_begun, earlier_rd, first_pc, first_word, earlier_result} <= '0;
    end else if (irq_ack || retires) begin
      {was_interrupted, has_begun, earlier_rd} <= {irq_ack, 1'b0, 5'd0};
    end else if (is_done) begin
      if (!has_begun) {has_begun, first_pc, first_word} <= {1'b1, pc, word};
      if (!keeps_earlier) {earlier_rd, earlier_result} <= {rd, result};
    end
  end

  rvprof_monitor monitor (
      .clk(clk_i),
      .hart_id(mhartid_i),
      .rvfi_valid(retires),
      .rvfi_pc_rdata(has_begun ? first_pc : pc),
      .rvfi_insn(has_begun ? first_word : word),
      .rvfi_trap(retires && traps),
      .rvfi_intr(was_interrupted),
      .rvfi_rd_addr(keeps_earlier ? earlier_rd : rd),
      .rvfi_rd_wdata(keeps_earlier ? earlier_result : result)
  );
endmodule
// verilator lint_restore
