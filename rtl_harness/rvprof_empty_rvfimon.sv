// With RISCV_FORMAL defined, PicoRV32's own testbench.v instantiates a checker that riscv-formal
// generates. Where you have none, this stands in for it. It checks nothing.

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off UNUSED
module picorv32_rvfimon (
    input wire clock, reset, rvfi_valid, rvfi_trap, rvfi_halt, rvfi_intr,
    input wire [63:0] rvfi_order,
    input wire [31:0] rvfi_insn, rvfi_pc_rdata, rvfi_pc_wdata,
    input wire [31:0] rvfi_rs1_rdata, rvfi_rs2_rdata, rvfi_rd_wdata,
    input wire [31:0] rvfi_mem_addr, rvfi_mem_rdata, rvfi_mem_wdata,
    input wire [4:0] rvfi_rs1_addr, rvfi_rs2_addr, rvfi_rd_addr,
    input wire [3:0] rvfi_mem_rmask, rvfi_mem_wmask
);
endmodule
// verilator lint_restore
