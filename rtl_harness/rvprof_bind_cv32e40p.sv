// Attaches rvprof to every CV32E40P. It follows instructions down the pipeline, since the core's own
// RVFI is a behavioural model that only its test wrapper has. It needs no define.
bind cv32e40p_core rvprof_cv32e40p rvprof (
    .enters_id(if_stage_i.if_valid && if_stage_i.instr_valid),
    .word_if  (if_stage_i.instr_aligned),
    .leaves_id(id_valid && is_decoding),
    .traps_id (!id_stage_i.minstret),
    .*
);

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off VARHIDDEN
module rvprof_cv32e40p (
    input wire        clk_i,
    input wire        rst_ni,
    input wire [31:0] hart_id_i,
    input wire        irq_ack_o,
    input wire        enters_id,
    input wire [31:0] word_if,
    input wire        leaves_id,
    input wire        traps_id,
    input wire [31:0] pc_id,
    input wire        ex_ready,
    input wire        data_misaligned,
    input wire        data_req_ex,
    input wire        apu_en_ex,
    input wire        regfile_alu_we_ex,
    input wire [ 5:0] regfile_alu_waddr_ex,
    input wire [31:0] regfile_alu_wdata_fw,
    input wire        regfile_we_ex,
    input wire [ 5:0] regfile_waddr_ex,
    input wire        lsu_ready_wb,
    input wire [31:0] regfile_wdata
);
  logic in_ex, was_interrupted, trap_ex, intr_ex;
  logic [31:0] word_id, word_ex, pc_ex;
  // A misaligned access passes through EX twice.
  wire leaves_ex = in_ex && ex_ready && !data_misaligned;
  wire loads = data_req_ex && regfile_we_ex;
  wire writes = !trap_ex && !apu_en_ex && (loads || regfile_alu_we_ex);
  wire [5:0] register = loads ? regfile_waddr_ex : regfile_alu_waddr_ex;  // From 32 on, f registers.

  // What has left EX and is not yet reported. Branches can pass an access that waits for the bus,
  // so there may be several. If the ring fills, the access is reported without its result.
  struct packed {
    logic trap, intr, loads;
    logic [4:0] rd;
    logic [31:0] pc, word;
  } ring[256], oldest;
  logic [31:0] results[256];
  logic [7:0] head, tail, access;
  logic is_accessing;

  assign oldest = ring[head];
  wire is_in_wb = is_accessing && head == access;
  wire is_unanswered = is_in_wb && !lsu_ready_wb;
  wire retires = head != tail && (!is_unanswered || tail + 8'd1 == head);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {in_ex, was_interrupted, is_accessing, head, tail} <= '0;
    end else begin
      if (irq_ack_o || leaves_id) was_interrupted <= irq_ack_o;
      if (leaves_id || leaves_ex) in_ex <= leaves_id;
      if (leaves_ex && data_req_ex) is_accessing <= 1'b1;
      else if (lsu_ready_wb || is_in_wb && retires) is_accessing <= 1'b0;
      if (leaves_ex) tail <= tail + 8'd1;
      if (retires) head <= head + 8'd1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (enters_id) word_id <= word_if[1:0] == 2'b11 ? word_if : {16'd0, word_if[15:0]};
    if (leaves_id) {trap_ex, intr_ex, pc_ex, word_ex} <= {traps_id, was_interrupted, pc_id, word_id};
    if (is_accessing && ring[access].loads) results[access] <= regfile_wdata;
    if (leaves_ex) begin
      ring[tail] <= {
        trap_ex, intr_ex, loads, writes && !register[5] ? register[4:0] : 5'd0, pc_ex, word_ex
      };
      results[tail] <= regfile_alu_wdata_fw;
      if (data_req_ex) access <= tail;
    end
  end

  rvprof_monitor monitor (
      .clk(clk_i),
      .hart_id(hart_id_i),
      .rvfi_valid(retires),
      .rvfi_pc_rdata(oldest.pc),
      .rvfi_insn(oldest.word),
      .rvfi_trap(retires && oldest.trap),
      .rvfi_intr(oldest.intr),
      .rvfi_rd_addr(is_unanswered ? 5'd0 : oldest.rd),
      .rvfi_rd_wdata(is_in_wb && oldest.loads ? regfile_wdata : results[head])
  );
endmodule
// verilator lint_restore
