// Attaches rvprof to every module named VexRiscv that was generated with the CSR plugin. It needs no
// define. Several are numbered in the order of their first instructions.
bind VexRiscv rvprof_vexriscv rvprof (.*);

// verilator lint_save
// verilator lint_off DECLFILENAME
// verilator lint_off TIMESCALEMOD
// verilator lint_off VARHIDDEN
module rvprof_vexriscv (
    input wire        clk,
    input wire        reset,
    input wire        lastStageIsFiring,
    input wire [31:0] lastStagePc,
    input wire [31:0] lastStageInstruction,
    input wire        lastStageRegFileWrite_valid,
    input wire [ 4:0] lastStageRegFileWrite_payload_address,
    input wire [31:0] lastStageRegFileWrite_payload_data,
    input wire        CsrPlugin_hadException,
    input wire        CsrPlugin_interruptJump
);
  wire faults = CsrPlugin_hadException && !reset;
  wire retires = lastStageIsFiring && !reset;

  logic was_interrupted;
  always_ff @(posedge clk) begin
    if (reset || retires || faults) was_interrupted <= 1'b0;
    if (!reset && CsrPlugin_interruptJump) was_interrupted <= 1'b1;
  end

  // At a fault the last stage has kept the pc but not the word, which the ELF then gives. So it does
  // the length of a compressed instruction, whose word arrives expanded.
  rvprof_monitor monitor (
      .clk,
      .hart_id(32'd0),
      .rvfi_valid(retires || faults),
      .rvfi_pc_rdata(lastStagePc),
      .rvfi_insn(faults ? 32'd0 : lastStageInstruction),
      .rvfi_trap(faults),
      .rvfi_intr(was_interrupted),
      .rvfi_rd_addr(lastStageRegFileWrite_valid ? lastStageRegFileWrite_payload_address : 5'd0),
      .rvfi_rd_wdata(lastStageRegFileWrite_payload_data)
  );
endmodule
// verilator lint_restore
