// Attaches rvprof to every SERV. It watches the core's own signals, since its RVFI port shows an
// interrupt as a fault of the displaced instruction. It needs no define and no parameter. The core
// has no hart id, so several are numbered in the order of their first instructions.
bind serv_top rvprof_serv #(.WIDTH($bits(o_wdata0))) rvprof (.*);

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off VARHIDDEN
module rvprof_serv #(
    parameter int WIDTH = 1  // The bits that the core handles in a cycle.
) (
    input wire             clk,
    input wire             i_rst,
    input wire             wb_ibus_ack,
    input wire [     31:0] wb_ibus_adr,
    input wire [     31:0] wb_ibus_rdt,
    input wire             cnt_done,
    input wire             ctrl_pc_en,
    input wire             trap,
    input wire             new_irq,
    input wire             rd_en,
    input wire [      4:0] rd_addr,
    input wire             o_wen0,
    input wire [WIDTH-1:0] o_wdata0
);
  logic rvfi_valid, rvfi_trap, rvfi_intr, was_interrupted;
  logic [31:0] rvfi_pc_rdata, rvfi_insn, rvfi_rd_wdata;
  logic [4:0] rvfi_rd_addr;

  // An interrupt takes the turn of the instruction that was fetched.
  wire ends_turn = cnt_done && ctrl_pc_en && !i_rst;

  always_ff @(posedge clk) begin
    if (wb_ibus_ack) begin
      rvfi_pc_rdata <= wb_ibus_adr;
      rvfi_insn <= wb_ibus_rdt[1:0] == 2'b11 ? wb_ibus_rdt : {16'd0, wb_ibus_rdt[15:0]};
    end
    if (o_wen0) rvfi_rd_wdata <= {o_wdata0, rvfi_rd_wdata[31:WIDTH]};
    if (ends_turn || i_rst) was_interrupted <= ends_turn && new_irq;
    rvfi_valid <= ends_turn && !new_irq;
    rvfi_trap <= ends_turn && !new_irq && trap;
    rvfi_intr <= was_interrupted;
    rvfi_rd_addr <= rd_en && !trap ? rd_addr : 5'd0;
  end

  rvprof_monitor monitor (.hart_id(32'd0), .*);
endmodule
// verilator lint_restore
