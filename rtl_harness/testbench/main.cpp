// Runs an ELF on a Verilated core until it exits through `tohost`. It knows nothing of rvprof.
#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "Vtestbench.h"
#include "memory.h"
#if VM_TRACE
#include "verilated_fst_c.h"
#endif

int main(int argc, char **argv) {
  char **elf = std::find_if(argv + 1, argv + argc, [](char *word) { return *word != '+'; });
  if (elf == argv + argc) {
    fprintf(stderr, "usage: %s FIRMWARE.elf [+PLUSARG...]\n", argv[0]);
    return 2;
  }
  VerilatedContext context;
  context.commandArgs(argc, argv);
  context.traceEverOn(VM_TRACE);
  Vtestbench top(&context);
  try {
    top.entry = memory_load(*elf);
  } catch (const std::runtime_error &error) {
    fprintf(stderr, "%s: %s\n", *elf, error.what());
    return 1;
  }
#if VM_TRACE
  VerilatedFstC waves;
  top.trace(&waves, 99);
  waves.open("waves.fst");
#endif

  top.clk = 0;
  for (; !context.gotFinish(); context.timeInc(1)) {
    // Reset starts high, because the registers on Ibex's gated clock need its falling edge.
    top.reset_n = context.time() < 2 || context.time() > 8;
    top.eval();
#if VM_TRACE
    waves.dump(context.time());
#endif
    top.clk = !top.clk;
  }
  top.final();
  return memory_exit_status().value_or(0);
}
