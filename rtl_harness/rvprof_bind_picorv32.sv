// Attaches rvprof to every PicoRV32, also inside picorv32_axi and picorv32_wb. Define RISCV_FORMAL.
// The core has no hart id, so several are numbered in the order of their first instructions.
bind picorv32 rvprof_monitor rvprof (
    .clk,
    .hart_id(32'd0),
    .rvfi_valid(rvfi_valid & resetn),
    .rvfi_pc_rdata,
    .rvfi_insn,
    .rvfi_trap(rvfi_trap & resetn),
    .rvfi_intr,
    .rvfi_rd_addr,
    .rvfi_rd_wdata
);

// The core gives no cause, so a line counts as raised until its handler ends.
bind picorv32 rvprof_interrupt_monitor rvprof_interrupts (
    .clk,
    .requests(ENABLE_IRQ ? irq | irq_pending | eoi : 32'd0)
);
