// A testbench that does as its standard input says, a command to a line; see `commands`. While it
// waits for the next, its clock stands still. It calls commandArgs and final() only when told to.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <string>

#include "Vreplay.h"

namespace {

Vreplay *top;
volatile sig_atomic_t handled;
struct sigaction displaced;

uint64_t number() {
  uint64_t value = 0;
  std::cin >> std::hex >> value;
  return value;
}

std::string word() {
  std::string text;
  std::cin >> text;
  return text;
}

void say(const std::string &line) {
  (void)!write(STDOUT_FILENO, (line + "\n").data(), line.size() + 1);
}

void tick() {
  top->clk = 0;
  top->eval();
  top->clk = 1;
  top->eval();
}

void tick_and_clear(uint64_t cycles) {
  for (uint64_t i = 0; i < cycles; i++) {
    tick();
    top->valid = top->trap = top->intr = top->action = 0;
    top->events = 0;
  }
}

void present_record() {
  uint64_t channel = number(), slot = channel == 1 || channel == 5;
  top->hart_id = number();
  top->pc[slot] = number();
  top->insn[slot] = number();
  top->rd[slot] = number();
  top->value[slot] = number();
  for (CData *flag : {&top->valid, &top->trap, &top->intr}) *flag |= number() << channel;
}

void note(int) {
  say("handled");
  handled = handled + 1;
}

const std::map<std::string, void (*)(int)> handlers = {
    {"note", note},
    {"ignore", SIG_IGN},
    {"exit", [](int) { exit(7); }},
    {"_exit", [](int) { _exit(7); }},
    {"reraise",
     [](int number) {
       signal(number, SIG_DFL);
       raise(number);
     }},
    {"chain",
     [](int number) {
       note(number);
       if (displaced.sa_flags & SA_SIGINFO) displaced.sa_sigaction(number, nullptr, nullptr);
     }},
};

void install_handler() {
  int signal_number = static_cast<int>(number());
  struct sigaction action = {};
  action.sa_handler = handlers.at(word());
  action.sa_flags = SA_RESTART;
  sigaction(signal_number, &action, &displaced);
}

// Each level runs a cycle if told to, so that the stack overflows at its deepest, inside rvprof.
int overflow(bool ticks) { // NOLINT(misc-no-recursion)
  volatile char frame[16] = {1};
  if (ticks) tick();
  return frame[0] ? overflow(ticks) + frame[1] : 0;
}

void give_argument() {
  std::string text = word();
  const char *arguments[] = {text.c_str()};
  Verilated::commandArgsAdd(1, arguments);
}

// The child retires the presented record many times, and ends by the signal given, or by exit().
void fork_child() {
  int signal_number = static_cast<int>(number()), status = 0;
  if (fork() == 0) {
    for (int i = 0; i < 100; i++) tick();
    if (signal_number) raise(signal_number);
    close(STDIN_FILENO); // Or exit() would seek in the parent's script.
    exit(0);
  }
  wait(&status);
  say("child " + std::to_string(status));
}

const std::map<std::string, std::function<void()>> commands = {
    {"argument", give_argument},
    {"record", present_record},
    {"events", [] { top->events = number(); }},
    {"action", [] { top->action = word()[0]; }},
    {"tick", [] { tick_and_clear(number()); }},
    // Holds the inputs and runs, until $finish or a handled signal.
    {"run",
     [] {
       while (!handled && !Verilated::gotFinish()) tick();
     }},
    {"say", [] { say(word()); }},
    {"handler", install_handler},
    {"restore", [] { sigaction(static_cast<int>(number()), &displaced, nullptr); }},
    {"overflow", [] { overflow(number()); }},
    {"abort", abort},
    {"exit", [] { exit(static_cast<int>(number())); }},
    {"lenient", [] { Verilated::fatalOnError(false); }},
    // Waits until so many signals have been handled.
    {"await",
     [] {
       for (auto count = static_cast<int>(number()); handled < count;) usleep(1000);
     }},
    {"raise", [] { raise(static_cast<int>(number())); }},
    {"crash", [] { *reinterpret_cast<volatile int *>(number()) = 0; }}, // NOLINT
    {"fork", fork_child},
    {"final", [] { top->final(); }},
    {"another", [] { top = new Vreplay("another"); }},
    {"_exit", [] { _exit(0); }},
};

} // namespace

int main() {
  // No spare threads, which a forked child would wait for at its exit.
  const char *threads = getenv("REPLAY_THREADS");
  // For an error, Verilator 5.052 calls exit() in mid-cycle. Destroying this context would then
  // wait for a worker that may itself be waiting for the rest of that cycle.
  Verilated::threadContextp(new VerilatedContext);
  Verilated::threadContextp()->threads(threads ? std::stoi(threads) : 1);
  top = new Vreplay;
  for (std::string name; std::cin >> name;) commands.at(name)();
}
