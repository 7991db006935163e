// Stands in for CVA6's modules cva6_rvfi and cva6, with the names that rvprof_bind_cva6.sv refers to.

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
  typedef struct packed {logic valid, is_mispredict; logic [63:0] pc;} branch_t;
  typedef struct packed {logic [63:0] vaddr;} fetch_t;
  typedef struct packed {logic [2:0] trans_id; logic [63:0] pc;} entry_t;
endpackage

module cva6_rvfi #(
    parameter cva6_stand_in::configuration_t CVA6Cfg = '{XLEN: 64, NrCommitPorts: 2},
    parameter type rvfi_instr_t = cva6_stand_in::record_t
) (
    input logic clk_i, rst_ni,
    input rvfi_instr_t [CVA6Cfg.NrCommitPorts-1:0] rvfi_instr_o
);
endmodule

module cva6 (
    input logic clk_i, rst_ni, icache_miss_cache_perf, dcache_miss_cache_perf,
    input logic load_valid_ex_id, flush_ctrl_ex,
    input logic [1:0] commit_ack,
    input logic [2:0] load_trans_id_ex_id,
    input logic [63:0] boot_addr_i,
    input cva6_stand_in::branch_t resolved_branch,
    input cva6_stand_in::fetch_t icache_dreq_cache_if,
    input cva6_stand_in::entry_t [1:0] commit_instr_id_commit
);
endmodule
// verilator lint_restore
