// Stands in for CVA6's module of this name, with the names that rvprof_bind_cva6.sv refers to.

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off UNUSED
package cva6_stand_in;
  typedef struct packed {int unsigned XLEN, NrCommitPorts;} configuration_t;
  typedef struct packed {
    logic valid, trap;
    logic [31:0] insn;
    logic [4:0] rd_addr;
    logic [63:0] cause, intr, rd_wdata, pc_rdata;
  } record_t;
endpackage

module cva6_rvfi #(
    parameter cva6_stand_in::configuration_t CVA6Cfg = '{XLEN: 64, NrCommitPorts: 2},
    parameter type rvfi_instr_t = cva6_stand_in::record_t
) (
    input logic clk_i, rst_ni,
    input rvfi_instr_t [CVA6Cfg.NrCommitPorts-1:0] rvfi_instr_o
);
endmodule
// verilator lint_restore
