// Runs farm.sv as a regression might: `Vfarm MODE CYCLES`. See main for the modes.
#include <string>
#include <thread>
#include <vector>

#include "Vfarm.h"
#include "verilated_save.h"

namespace {

constexpr unsigned model_count = 4;

void run(Vfarm &model, unsigned long cycles) {
  for (unsigned long i = 0; i < 2 * cycles && !model.contextp()->gotFinish(); i++) {
    model.clk = i & 1;
    model.eval();
  }
}

void run_in_own_context(unsigned index, unsigned long cycles) {
  VerilatedContext context;
  context.threads(1);
  Vfarm model(&context);
  model.first_hart = 2 * index;
  run(model, cycles * (index + 1));
  model.final();
}

void run_with_checkpoint(const std::string &mode, unsigned long cycles) {
  Vfarm model;
  model.first_hart = 0;
  if (mode == "eval-and-restore") model.eval();
  if (mode != "save") {
    VerilatedRestore file;
    file.open("state");
    file >> model;
  }
  run(model, cycles);
  if (mode == "save") {
    VerilatedSave file;
    file.open("state");
    file << model;
  }
  model.final();
}

} // namespace

int main(int, char **argv) {
  std::string mode = argv[1];
  unsigned long cycles = std::stoul(argv[2]);
  if (mode != "threads") {
    run_with_checkpoint(mode, cycles);
    return 0;
  }
  std::vector<std::thread> threads;
  threads.reserve(model_count);
  for (unsigned i = 0; i < model_count; i++) threads.emplace_back(run_in_own_context, i, cycles);
  for (std::thread &thread : threads) thread.join();
}
