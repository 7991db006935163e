// Attaches rvprof to one PicoRV32 under Icarus, which has no bind: this is a second top module.
// Define RISCV_FORMAL, and RVPROF_CORE as the path of the picorv32 instance itself.
module rvprof_picorv32;
  rvprof_monitor rvprof (
      .clk(`RVPROF_CORE.clk),
      .hart_id(32'd0),
      .rvfi_valid(`RVPROF_CORE.rvfi_valid & `RVPROF_CORE.resetn),
      .rvfi_pc_rdata(`RVPROF_CORE.rvfi_pc_rdata),
      .rvfi_insn(`RVPROF_CORE.rvfi_insn),
      .rvfi_trap(`RVPROF_CORE.rvfi_trap & `RVPROF_CORE.resetn),
      .rvfi_intr(`RVPROF_CORE.rvfi_intr),
      .rvfi_rd_addr(`RVPROF_CORE.rvfi_rd_addr),
      .rvfi_rd_wdata(`RVPROF_CORE.rvfi_rd_wdata)
  );

  // The core gives no cause, so a line counts as raised until its handler ends.
  wire [31:0] requests = `RVPROF_CORE.irq | `RVPROF_CORE.irq_pending | `RVPROF_CORE.eoi;
  rvprof_interrupt_monitor interrupts (
      .clk(`RVPROF_CORE.clk),
      .requests(`RVPROF_CORE.ENABLE_IRQ ? requests : 32'd0)
  );
endmodule
