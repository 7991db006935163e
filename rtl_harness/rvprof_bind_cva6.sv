// Attaches rvprof to CVA6, through the cva6_rvfi that its test harness instantiates. That module has
// no hart id, so several cores are numbered in the order of their first instructions.
bind cva6_rvfi rvprof_cva6 #(.XLEN(CVA6Cfg.XLEN), .NRET(CVA6Cfg.NrCommitPorts)) rvprof (.*);

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off VARHIDDEN
// verilator lint_off UNUSED
module rvprof_cva6 #(
    parameter int XLEN = 64,
    parameter int NRET = 2
) (
    input wire clk_i,
    input wire rst_ni
);
  // CVA6 gives an f register's number in rd_addr too, and f2 must not pass for sp.
  function automatic bit writes_float(logic [31:0] insn);
    if (insn[1:0] != 2'b11) begin
      // c.fld and c.fldsp; on RV32, c.flw and c.flwsp as well.
      return !insn[0] && (insn[15:13] == 3'b001 || XLEN == 32 && insn[15:13] == 3'b011);
    end
    // OP-FP, but for comparisons, conversions to integers, fmv.x and fclass.
    if (insn[6:2] == 5'b10100) return !(insn[31:27] inside {5'b10100, 5'b11000, 5'b11100});
    // Loads and fused multiply-adds.
    return insn[6:2] == 5'b00001 || insn[6:4] == 3'b100;
  endfunction

  logic [NRET-1:0] rvfi_valid, rvfi_trap, rvfi_intr;
  logic [NRET-1:0][XLEN-1:0] rvfi_pc_rdata, rvfi_rd_wdata;
  logic [NRET-1:0][31:0] rvfi_insn;
  logic [NRET-1:0][4:0] rvfi_rd_addr;

  // The records are reached by name, since a bind cannot pass their type in Verilator 5.006.
  for (genvar i = 0; i < NRET; i++) begin : ports
    assign rvfi_valid[i] = rst_ni && cva6_rvfi.rvfi_instr_o[i].valid;
    // On RV64 an interrupt is reported as a trap of the instruction that it displaced.
    assign rvfi_trap[i] =
        rst_ni && cva6_rvfi.rvfi_instr_o[i].trap && !cva6_rvfi.rvfi_instr_o[i].cause[XLEN-1];
    assign rvfi_intr[i] = cva6_rvfi.rvfi_instr_o[i].intr != 0;
    assign rvfi_pc_rdata[i] = cva6_rvfi.rvfi_instr_o[i].pc_rdata;
    assign rvfi_insn[i] = cva6_rvfi.rvfi_instr_o[i].insn;
    assign rvfi_rd_addr[i] = writes_float(rvfi_insn[i]) ? '0 : cva6_rvfi.rvfi_instr_o[i].rd_addr;
    assign rvfi_rd_wdata[i] = cva6_rvfi.rvfi_instr_o[i].rd_wdata;
  end

  rvprof_monitor #(.XLEN(XLEN), .NRET(NRET)) monitor (.clk(clk_i), .hart_id(32'd0), .*);
endmodule
// verilator lint_restore
