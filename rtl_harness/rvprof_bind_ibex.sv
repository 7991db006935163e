// Attaches rvprof to every Ibex. Define RVFI. The target is ibex_top, since the clock of ibex_core
// stops during sleep.
bind ibex_top rvprof_ibex rvprof (
    .fetch_stall(u_ibex_core.perf_iside_wait),
    .data_stall (u_ibex_core.perf_dside_wait),
    .lines({irq_nm_i, irq_fast_i, 4'd0, irq_external_i, 3'd0, irq_timer_i, 3'd0, irq_software_i, 3'd0}),
    .*
);

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD

// The stalls are the events of mhpmcounter4 and mhpmcounter3, taken where they arise, so they are
// there whatever MHPMCounterNum and mcountinhibit say.
module rvprof_ibex (
    input wire        clk_i,
    input wire        rst_ni,
    input wire [31:0] hart_id_i,
    input wire        rvfi_valid,
    input wire [31:0] rvfi_pc_rdata,
    input wire [31:0] rvfi_insn,
    input wire        rvfi_trap,
    input wire        rvfi_intr,
    input wire [ 4:0] rvfi_rd_addr,
    input wire [31:0] rvfi_rd_wdata,
    input wire        fetch_stall,
    input wire        data_stall,
    input wire [31:0] lines
);
  // RVFI reports an instruction a cycle after it ends, when the next may already be stalling.
  logic [1:0] events;
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) events <= '0;
    else events <= {data_stall, fetch_stall};
  end

  rvprof_event_monitor #(.NAMES("fetch_stalls,data_stalls"), .COUNTERS(2)) monitor (
      .clk(clk_i),
      .hart_id(hart_id_i),
      .*
  );

  // Likewise, so that a latency is what mcycle measures.
  logic [31:0] requests;
  always_ff @(posedge clk_i) requests <= lines;

  rvprof_interrupt_monitor #(.MONITOR("monitor")) interrupts (.clk(clk_i), .requests);
endmodule

// verilator lint_restore
