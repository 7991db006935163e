/* The extension `rvprof`: ties a guest session to the life of Spike's simulation. */
#include <atomic>
#include <cinttypes>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <exception>
#include <riscv/extension.h>
#include <riscv/sim.h>

#include "spike_plugin/counting.h"
#include "spike_plugin/private_member.h"
#include "spike_plugin/watch.h"

extern "C" {
#include "session/guest.h"
#include "session/guest_signals.h"
#include "session/stop_signals.h"
}

namespace {

RVP_EXPOSE(simulator_of, processor_t, sim, simif_t *);
RVP_EXPOSE(is_interactive, sim_t, debug, bool);
RVP_EXPOSE(program_and_arguments, htif_t, targs, std::vector<std::string>);

sim_t *simulation;
std::atomic<int> stop_signal;
std::atomic_flag is_exiting;

/* A device with no addresses. Spike ticks it every few thousand instructions, and destroys it with
 * the simulation. */
class run_observer : public abstract_device_t {
public:
  bool load(reg_t, size_t, uint8_t *) override { return false; }
  bool store(reg_t, size_t, const uint8_t *) override { return false; }
  reg_t size() override { return 0; }

  void tick(reg_t) override {
    uint64_t most_retired = sim_t::INTERLEAVE * simulation->get_cfg().nprocs();
    if (rvp::has_passed_limit(most_retired) || stop_signal) simulation->htif_exit(0);
  }

  ~run_observer() override {
    bool failed = simulation->exit_code() != 0;
    unsigned demands = RVP_DEMAND_END;
    if (failed || std::uncaught_exceptions()) demands |= RVP_BECAUSE_ERROR;
    if (rvp::has_passed_limit(UINT64_MAX)) demands |= RVP_BECAUSE_LIMIT;
    if (rvp_guest_demand(demands) != RVPROF_OK && !failed) std::exit(EXIT_FAILURE);
  }
};

/* A signal that is repeated at once, as by timeout(1), changes nothing. A later one finds Spike
 * stuck, as in a read of its input, and leaves by exit(), which still writes the profile. */
void on_stop(int number) {
  constexpr std::time_t patience_seconds = 2;
  static std::atomic<std::time_t> first_time;
  if (number == SIGINT && is_interactive(*simulation)) {
    ctrlc_pressed = true;
    if (!stop_signal) rvp_signals_forget_stopper();
  } else if (!stop_signal) {
    first_time = std::time(nullptr);
    stop_signal = number;
  } else if (std::time(nullptr) - first_time >= patience_seconds && !is_exiting.test_and_set()) {
    std::exit(128 + number);
  }
}

/* The prompt's `quit` calls exit(), which destroys no hart. A signal may strike in the middle of an
 * entry of the queue, so nothing is added then. */
void before_exit() {
  if (!is_exiting.test_and_set()) rvp::report_open_block();
}

/* Left to Spike, SIGINT would only open its prompt, and SIGHUP leave the terminal without echo. */
void stop_on_signals() {
  for (int number : {RVP_STOP_SIGNALS})
    if (std::signal(number, on_stop) == SIG_IGN && number == SIGHUP) std::signal(SIGHUP, SIG_IGN);
}

bool set_options(rvprof *profiler, rvp_error *error) {
  if (!profiler) return rvp_fail_memory(error);
  rvp_options *options = rvp_profiler_options(profiler);
  if (rvp_options_from_environment(options, error) != RVPROF_OK) return false;

  const std::vector<std::string> &command = program_and_arguments(*simulation);
  if (options->elfs.count || command.empty() || command[0] == "none") return true;
  return rvp_options_set(options, "elf", command[0].c_str(), RVP_AS_NAME, error) == RVPROF_OK;
}

/* Members that lie where these headers say. VU comes after all those that the plugin uses. */
bool built_for_this_spike(const processor_t &processor) { return processor.VU.p == &processor; }

bool refuse(const char *cause) {
  std::fprintf(stderr, "rvprof: %s\n", cause);
  return false;
}

/* False after saying why Spike runs without one. */
bool begin_session(processor_t &processor) {
  if (!built_for_this_spike(processor))
    return refuse("librvprof_spike.so was built for another Spike; rebuild it with "
                  "-DRVPROF_SPIKE=PATH_OF_THIS_SPIKE");
  simulation = dynamic_cast<sim_t *>(simulator_of(processor));
  if (!simulation) return refuse("librvprof_spike.so needs Spike's own simulator, sim_t");

  rvprof *profiler = rvprof_new();
  rvp_error error;
  if (!set_options(profiler, &error)) {
    rvprof_free(profiler);
    return refuse(error.text);
  }

  uint64_t max_harts = rvp_profiler_options(profiler)->max_harts;
  /* The session puts its handlers in front of those that it finds. */
  stop_on_signals();
  rvp_source source{};
  source.no_records = "Spike retired no instruction";
  source.catch_up = rvp::catch_up;
  rvp::count_into(profiler);
  if (rvp_guest_begin(profiler, &source) != RVPROF_OK || !rvp_guest_enter()) return false;
  rvp::prepare_to_watch(profiler);
  rvp_guest_leave();
  /* It runs before the session's own, which was registered earlier. */
  if (std::atexit(before_exit) != 0) return refuse("out of memory");
  if (simulation->get_cfg().nprocs() > max_harts)
    rvp_session_say("Spike has more harts than max-harts=%" PRIu64 ", and the rest are not counted",
                    max_harts);
  simulation->add_device(0, std::make_shared<run_observer>());
  return true;
}

/* Spike makes one for each hart. */
class profiler_extension : public extension_t {
public:
  const char *name() const override { return "rvprof"; }
  std::vector<disasm_insn_t *> get_disasms(const processor_t *) override { return {}; }

  /* The one call that Spike makes, with the hart, however the extension was named. */
  std::vector<insn_desc_t> get_instructions(const processor_t &hart) override {
    auto &processor = const_cast<processor_t &>(hart);
    try {
      static const bool has_session = begin_session(processor);
      if (has_session) rvp::watch(processor);
    } catch (const std::bad_alloc &) {
      std::fprintf(stderr, "rvprof: out of memory; hart %u is not profiled\n", hart.get_id());
    }
    return {};
  }
};

} // namespace

REGISTER_EXTENSION(rvprof, [] { return new profiler_extension; })
