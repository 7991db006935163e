#include "live/run.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "live/advice.h"
#include "live/call_trace.h"
#include "live/console.h"
#include "live/counter.h"
#include "live/fst.h"
#include "live/signals.h"
#include "session/display.h"
#include "session/session.h"

enum { WAIT_MS = 20, RECORDS_BETWEEN_POLLS = 1 << 22 };

struct run {
  rvprof *profiler;
  const struct rvp_options *options;
  struct rvp_input input;
  struct rvp_trace *trace;
  struct rvp_simulator *simulator; /* Or NULL. */
  struct rvp_counter *counter;     /* Or NULL: records are counted as they come. */
  size_t records_since_poll;
  double polled_at;
  bool counted_enough, hinted;
  bool cut_short; /* The input had not ended when we stopped reading. */

  enum rvp_ending ending;
  int stopper; /* The signal of such an ending. */
  int status;
  struct rvp_error failure; /* The first, if `status` is not 0. */
  struct rvp_error no_records;
};

static void fail(struct run *run, int status, const struct rvp_error *error) {
  if (run->status) return;
  run->status = status;
  run->failure = *error;
}

/* Only a hart past the limit makes the profiler refuse a reader's record. */
static void settle(struct run *run) {
  rvp_counter_settle(run->counter);
  if (!*rvprof_error(run->profiler)) return;
  struct rvp_error error;
  rvp_error_set(&error, "%s: more harts than --max-harts=%" PRIu64 "; raise that limit",
                run->input.name, run->options->max_harts);
  fail(run, RVPROF_FAILED, &error);
}

static void heed_refusal(struct run *run) {
  const char *refusal = rvp_trace_summary(run->trace).refusal;
  if (!refusal) return;
  struct rvp_error error;
  rvp_error_set(&error, "%s: %s", run->input.name, refusal);
  fail(run, RVPROF_FAILED, &error);
}

static void poll_session(struct run *run) {
  settle(run);
  rvp_session_poll();
  run->records_since_poll = 0;
  run->polled_at = rvp_seconds_now();
}

static bool count_records(void *context, const struct rvprof_record *records, size_t count) {
  struct run *run = context;
  if (run->counter)
    rvp_counter_add(run->counter, records, count);
  else
    for (size_t i = 0; i < count; i++)
      run->counted_enough = rvprof_retire(run->profiler, &records[i]) == RVPROF_DONE;

  /* One line can stand for days of records: "Executed 1000000000000 times". */
  run->records_since_poll += count;
  if (run->records_since_poll < RECORDS_BETWEEN_POLLS) return !run->counted_enough;
  poll_session(run);
  return !run->counted_enough && !rvp_stop_signal();
}

static void count_events(void *context, unsigned counter, uint64_t amount) {
  struct run *run = context;
  rvp_counter_settle(run->counter);
  rvprof_count(run->profiler, counter, amount);
}

static void request_interrupts(void *context, uint32_t hart, uint64_t lines, uint64_t cycle) {
  struct run *run = context;
  rvp_counter_settle(run->counter);
  rvprof_request_interrupts(run->profiler, hart, lines, cycle);
}

static bool is_truncated(const struct run *run) {
  return run->input.is_truncated || rvp_trace_summary(run->trace).is_cut;
}

static void pass_text(void *context, struct rvp_text text) {
  (void)context;
  rvp_console_write(text.at, rvp_text_length(text));
}

static bool annotate(void *context, struct rvp_profile *profile) {
  const struct run *run = context;
  struct rvp_trace_summary summary = rvp_trace_summary(run->trace);
  const struct rvp_input *input = &run->input;
  bool fine = rvp_warn_of_faults(profile, &summary);
  if (profile->ending == RVP_ENDING_SIGNAL) fine &= rvp_session_warn_of_stop(profile, run->stopper);
  if (!run->cut_short && is_truncated(run))
    fine &= rvp_profile_warn(
        profile, rvp_doubt_of("input-truncated", 1), "%s: the %s file is truncated", input->name,
        input->is_truncated ? rvp_packing_name(input->packing) : summary.format->name);
  return fine;
}

static double fraction_done(void *context) {
  const struct rvp_input *input = &((const struct run *)context)->input;
  return input->size ? (double)input->consumed / (double)input->size : -1;
}

static bool wants_to_stop(const struct run *run) {
  return run->counted_enough || run->status || rvp_stop_signal();
}

static void hint_once(struct run *run) {
  if (run->hinted || run->options->quiet || !rvp_pacer_sees_no_buffering(&run->input.pacer)) return;
  run->hinted = rvp_trace_summary(run->trace).format == rvp_trace_format_find("spike");
  if (run->hinted) rvp_hint_at_buffering(run->options);
}

/* Waits briefly for input, and reads what came. False if the log was silent. */
static bool step(struct run *run) {
  struct pollfd waiting[] = {
      {.fd = run->input.descriptor, .events = POLLIN},
      {.fd = run->simulator ? run->simulator->output : -1, .events = POLLIN},
  };
  if (run->input.descriptor >= 0) rvp_pacer_rest(&run->input.pacer);
  (void)poll(waiting, RVP_LENGTH(waiting), run->input.descriptor >= 0 ? WAIT_MS : 1);
  struct rvp_error error;
  if (waiting[0].revents && !rvp_input_pump(&run->input, run->trace, &error))
    fail(run, RVPROF_FAILED, &error);
  heed_refusal(run);
  if (waiting[1].revents) rvp_simulator_relay(run->simulator);
  rvp_console_flush();
  hint_once(run);
  if (!waiting[0].revents || (rvp_seconds_now() - run->polled_at) * 1000 > (double)WAIT_MS)
    poll_session(run);
  return waiting[0].revents;
}

static void read_input(struct run *run, const char *path) {
  struct rvp_error error;
  if (!rvp_input_open(&run->input, path, &error)) {
    fail(run, RVPROF_FAILED, &error);
    return;
  }
  struct rvp_converter converter;
  bool is_fst = rvp_is_fst(&run->input);
  if (is_fst && !rvp_converter_start(&converter, &run->input, &error)) {
    fail(run, RVPROF_FAILED, &error);
    return;
  }
  while (run->input.descriptor >= 0 && !wants_to_stop(run)) step(run);
  run->cut_short = run->input.descriptor >= 0;
  if (run->cut_short && !rvp_input_drain(&run->input, run->trace, &error))
    fail(run, RVPROF_FAILED, &error);
  if (is_fst && !rvp_converter_end(&converter, run->input.name, wants_to_stop(run), &error))
    fail(run, RVPROF_FAILED, &error);
}

/* The log is read to its end even after a request to stop, so that Spike can flush it and exit. */
static void read_simulator(struct run *run, const struct rvp_request *request) {
  struct rvp_error error;
  if (!rvp_simulator_start(run->simulator, request, run->options, &run->input, &error)) {
    fail(run, RVPROF_FAILED, &error);
    return;
  }
  for (bool over = false; !over;) {
    bool silent = !step(run);
    run->cut_short = wants_to_stop(run);
    if (run->cut_short) rvp_simulator_stop(run->simulator);
    over = rvp_simulator_is_over(run->simulator, run->input.descriptor < 0, silent);
  }
  rvp_input_close(&run->input);
  int status = rvp_simulator_end(run->simulator, &error);
  if (status) fail(run, status, &error);
}

/* A scheduler may signal only the simulator. A truncated file is one whose writer did not finish.
 */
static enum rvp_ending judge_ending(struct run *run) {
  if (run->counted_enough) return RVP_ENDING_LIMIT;
  run->stopper = run->simulator ? run->simulator->fatal_signal : 0;
  if (rvp_is_stop_signal(run->stopper)) return RVP_ENDING_SIGNAL;
  if (run->status) return RVP_ENDING_FAILED;
  run->stopper = rvp_stop_signal();
  if (run->stopper) return RVP_ENDING_SIGNAL;
  return is_truncated(run) ? RVP_ENDING_FAILED : RVP_ENDING_FINISHED;
}

static void read_trace(struct run *run, const struct rvp_request *request) {
  if (request->trace_calls) rvp_trace_calls(run->profiler);
  /* Either of these must act at the very record that it concerns. */
  if (!request->trace_calls && !run->options->max_instructions)
    run->counter = rvp_counter_new(run->profiler);
  if (run->simulator)
    read_simulator(run, request);
  else
    read_input(run, request->input);
  rvp_trace_finish(run->trace, run->cut_short);
  heed_refusal(run);
  settle(run);
  rvp_counter_free(run->counter);
  run->ending = judge_ending(run);

  int cause = rvp_console_flush();
  if (cause && !rvp_stop_signal()) {
    struct rvp_error error;
    rvp_error_set(&error, "standard output: cannot write: %s", strerror(cause));
    fail(run, RVPROF_FAILED, &error);
  }
}

/* A failure that left nothing to count is the one thing to say. */
static int end(struct run *run) {
  bool counted = rvp_profiler_progress(run->profiler).records, is_quiet = run->options->quiet;
  if (run->status) {
    run->no_records = run->failure;
  } else if (rvp_stop_signal()) {
    rvp_error_set(&run->no_records, "SIG%s came before any instruction",
                  sigabbrev_np(rvp_stop_signal()));
  } else {
    struct rvp_trace_summary summary = rvp_trace_summary(run->trace);
    rvp_explain_no_records(&run->no_records, &summary, &run->input, run->simulator, run->profiler);
  }
  /* The terminal has echoed ^C, or the program was stopped in mid-line. */
  if (rvp_stop_signal() && !is_quiet && isatty(STDERR_FILENO)) (void)fputc('\n', stderr);
  int status = (int)rvp_session_end(run->ending);
  const char *hint = run->trace ? rvp_trace_summary(run->trace).hint : NULL;
  if (hint && counted && !is_quiet) rvp_session_say("hint: %s", hint);
  if (run->status && counted) rvp_session_say("%s", run->failure.text);
  return run->status ? run->status : status;
}

int rvp_run(const struct rvp_request *request, rvprof *profiler) {
  struct rvp_simulator simulator = {0};
  struct run run = {.profiler = profiler,
                    .options = rvp_profiler_options(profiler),
                    .input = {.descriptor = -1},
                    .ending = RVP_ENDING_FAILED,
                    .simulator = request->command ? &simulator : NULL};
  rvp_catch_signals();
  struct rvp_source source = {.no_records = run.no_records.text,
                              .annotate = annotate,
                              .fraction_done = fraction_done,
                              .context = &run,
                              .owns_terminal = true};
  enum rvprof_status opened = rvp_session_begin(profiler, &source);
  if (opened != RVPROF_OK) return (int)opened;

  struct rvp_trace_givens given = request->given;
  given.image = rvp_profiler_image(profiler);
  run.trace = rvp_trace_new(&(struct rvp_trace_options){
      .format = request->format,
      .given = given,
      .sink = {.records = count_records,
               .text = pass_text,
               .count = count_events,
               .requests = request_interrupts,
               .context = &run},
      .xlen = rvp_profiler_progress(profiler).xlen,
      .echo = request->echo,
      .line_by_line = request->trace_calls,
  });
  if (run.trace)
    read_trace(&run, request);
  else
    fail(&run, RVPROF_FAILED, &(struct rvp_error){"out of memory"});
  int status = end(&run);
  rvp_trace_free(run.trace);
  return status;
}
