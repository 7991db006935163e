// Attaches rvprof to every CVA6 from before cva6_rvfi, such as PyPI's of 2022. It watches the commit
// stage, since the RVFI port of that time omits ebreak and interrupts. It needs no define.
// It also counts mispredicts and cache misses.
bind cva6 rvprof_cva6_2022 #(.XLEN($bits(hart_id_i)), .NRET($bits(commit_ack))) rvprof (.*);
bind cva6 rvprof_cva6_2022_events #(
    .VLEN($bits(boot_addr_i)), .NRET($bits(commit_ack)), .ID_BITS($bits(load_trans_id_ex_id))
) rvprof_events (.*);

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

// The core's own performance events, each with the pc of the instruction that raised it.
module rvprof_cva6_2022_events #(
    parameter int VLEN    = 64,
    parameter int NRET    = 2,
    parameter int ID_BITS = 3
) (
    input wire               clk_i,
    input wire               icache_miss_cache_perf,
    input wire               dcache_miss_cache_perf,
    input wire               load_valid_ex_id,
    input wire [ID_BITS-1:0] load_trans_id_ex_id,
    input wire [   NRET-1:0] commit_ack,
    input wire               flush_ctrl_ex
);
  // An instruction may wait behind a full scoreboard, and a fetch behind the instruction queue too.
  localparam int Scoreboard = 2 ** ID_BITS, FrontEnd = 24;

  rvprof_pc_event_monitor #("", "mispredicts", VLEN, 1, Scoreboard) mispredicts (
      .clk(clk_i),
      .events(cva6.resolved_branch.valid && cva6.resolved_branch.is_mispredict),
      .pc(cva6.resolved_branch.pc)
  );

  rvprof_pc_event_monitor #("", "icache_misses", VLEN, 1, Scoreboard + FrontEnd) icache_misses (
      .clk(clk_i),
      .events(icache_miss_cache_perf),
      .pc(cva6.icache_dreq_cache_if.vaddr)
  );

  // The data cache knows no pc, so a miss is that of the oldest load that still lacks its result.
  // Each load notes the misses before its result, and at its commit takes those that are left.
  bit [63:0] misses, taken, before_result[Scoreboard];
  bit [NRET:0][63:0] taken_until  /* verilator split_var */;
  assign taken_until[0] = taken;
  for (genvar i = 0; i < NRET; i++) begin : ports
    wire [63:0] noted = before_result[cva6.commit_instr_id_commit[i].trans_id];
    assign taken_until[i+1] = commit_ack[i] && noted > taken_until[i] ? noted : taken_until[i];
  end

  always @(posedge clk_i) begin
    misses <= misses + 64'(dcache_miss_cache_perf);
    if (load_valid_ex_id) before_result[load_trans_id_ex_id] <= misses;
    taken <= flush_ctrl_ex ? misses : taken_until[NRET];
  end

  for (genvar i = 0; i < NRET; i++) begin : loads
    rvprof_pc_event_monitor #("", "dcache_misses", VLEN, 64, Scoreboard) dcache_misses (
        .clk(clk_i),
        .events(taken_until[i+1] - taken_until[i]),
        .pc(cva6.commit_instr_id_commit[i].pc)
    );
  end

  // No instruction lies at the last address, so the misses of loads that are flushed stay apart.
  rvprof_pc_event_monitor #("", "dcache_misses", VLEN, 64, 0) flushed_misses (
      .clk(clk_i),
      .events(flush_ctrl_ex ? misses - taken_until[NRET] : '0),
      .pc('1)
  );
endmodule
// verilator lint_restore
