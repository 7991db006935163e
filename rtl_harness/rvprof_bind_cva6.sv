// Attaches rvprof to CVA6, through the cva6_rvfi that its test harness instantiates. That module has
// no hart id, so several cores are numbered in the order of their first instructions.
// Mispredicts and cache misses come from the core itself, and go to the nearest cva6_rvfi.
bind cva6_rvfi rvprof_cva6 #(.XLEN(CVA6Cfg.XLEN), .NRET(CVA6Cfg.NrCommitPorts)) rvprof (.*);
bind cva6 rvprof_cva6_events #(
    .VLEN($bits(boot_addr_i)), .NRET($bits(commit_ack)), .ID_BITS($bits(load_trans_id_ex_id))
) rvprof_events (.*);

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

// The core's own performance events, each with the pc of the instruction that raised it.
module rvprof_cva6_events #(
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
