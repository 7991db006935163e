// Attaches rvprof to every CVA6 from before cva6_rvfi, such as PyPI's of 2022. It watches the commit
// stage, since the RVFI port of that time omits ebreak and interrupts. It needs no define.
bind cva6 rvprof_cva6_2022 #(.XLEN($bits(hart_id_i)), .NRET($bits(commit_ack))) rvprof (.*);

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off VARHIDDEN
module rvprof_cva6_2022 #(
    parameter int XLEN = 64,
    parameter int NRET = 2
) (
    input wire                      clk_i,
    input wire                      rst_ni,
    input wire [XLEN-1:0]           hart_id_i,
    input wire [NRET-1:0]           commit_ack,
    input wire [NRET-1:0]           we_gpr_commit_id,
    input wire [NRET-1:0][     4:0] waddr_commit_id,
    input wire [NRET-1:0][XLEN-1:0] wdata_commit_id
);
  localparam bit [XLEN-1:0] DebugRequest = 24;

  // The oldest instruction raises an exception, or an interrupt or a debug request displaces it.
  wire traps = rst_ni && cva6.ex_commit.valid;
  wire is_displaced = cva6.ex_commit.cause[XLEN-1] || cva6.ex_commit.cause == DebugRequest;
  wire faults = traps && !is_displaced;

  logic [NRET-1:0] rvfi_valid, rvfi_trap, rvfi_intr;
  logic [NRET-1:0][XLEN-1:0] rvfi_pc_rdata;
  logic [NRET-1:0][31:0] rvfi_insn;
  logic [NRET-1:0][4:0] rvfi_rd_addr;

  logic was_displaced;
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) was_displaced <= 1'b0;
    else if (traps || rvfi_valid[0]) was_displaced <= traps && is_displaced;
  end

  assign rvfi_valid = traps || !rst_ni ? NRET'(faults) : commit_ack;
  assign rvfi_trap = NRET'(faults);
  assign rvfi_intr = NRET'(was_displaced);
  for (genvar i = 0; i < NRET; i++) begin : ports
    assign rvfi_pc_rdata[i] = XLEN'(cva6.commit_instr_id_commit[i].pc);
    // The word travels in tval, where a fault may have put an address. The ELF then gives it.
    assign rvfi_insn[i] = traps ? '0 : cva6.commit_instr_id_commit[i].ex.tval[31:0];
    assign rvfi_rd_addr[i] = we_gpr_commit_id[i] && !traps ? waddr_commit_id[i] : '0;
  end

  rvprof_monitor #(.XLEN(XLEN), .NRET(NRET)) monitor (
      .clk(clk_i),
      .hart_id(32'(hart_id_i)),
      .rvfi_rd_wdata(wdata_commit_id),
      .*
  );
endmodule
// verilator lint_restore
