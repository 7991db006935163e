// Profiles PicoRV32 with no monitor and no DPI: the testbench reads the core's RVFI ports and calls
// the C API itself. Usage: Vpicorv32 fw.elf OUTPUT_FOLDER
#include <cstdio>
#include <memory>
#include <stdexcept>

#include "Vpicorv32.h"
#include "memory.h"
#include "rvprof.h"

static void report_retirement(rvprof *profiler, const Vpicorv32 &core, uint64_t cycle) {
  rvprof_record record = {};
  record.size = sizeof record;
  record.pc = core.rvfi_pc_rdata;
  record.insn = core.rvfi_insn;
  record.cycle = cycle;
  record.rd = core.rvfi_rd_addr;
  record.rd_value = core.rvfi_rd_wdata;
  record.flags = RVPROF_HAS_CYCLE;
  if (core.rvfi_trap) record.flags |= RVPROF_TRAP;
  if (core.rvfi_intr) record.flags |= RVPROF_INTR;
  rvprof_retire(profiler, &record);
}

static void simulate(rvprof *profiler) {
  Vpicorv32 core;
  for (uint64_t cycle = 0; !memory_exit_status() && !core.trap; cycle++) {
    core.resetn = cycle >= 4;
    core.mem_ready = core.mem_valid;
    if (core.mem_valid && core.mem_wstrb)
      memory_write(core.mem_addr, core.mem_wdata, core.mem_wstrb);
    if (core.mem_valid) core.mem_rdata = memory_read(core.mem_addr);
    core.clk = 0;
    core.eval();
    core.clk = 1;
    core.eval();
    if (core.rvfi_valid) report_retirement(profiler, core, cycle);
  }
  core.final();
}

int main(int argc, char **argv) try {
  if (argc != 3) throw std::runtime_error("give an ELF and an output folder");
  std::unique_ptr<rvprof, void (*)(rvprof *)> profiler(rvprof_new(), rvprof_free);
  auto check = [&](rvprof_status status) {
    if (status != RVPROF_OK) throw std::runtime_error(rvprof_error(profiler.get()));
  };
  check(rvprof_set(profiler.get(), "elf", argv[1]));
  check(rvprof_set(profiler.get(), "out", argv[2]));
  check(rvprof_open(profiler.get()));
  memory_load(argv[1]);
  simulate(profiler.get());
  check(rvprof_write(profiler.get()));
  return memory_exit_status().value_or(1);
} catch (const std::runtime_error &error) {
  fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
