/* The functions of dpi.h as system tasks, for Icarus. They only pass arguments on. A handle is a
 * reg of 64 bits, and a result goes to the first argument. */
#include "../dpi/dpi.h"
#include "call.h"

static rvp_handle self(const struct rvp_vpi_call *call) { return rvp_vpi_number(call, 0); }

static unsigned word(const struct rvp_vpi_call *call, unsigned position) {
  return (unsigned)rvp_vpi_number(call, position);
}

static unsigned char bit(const struct rvp_vpi_call *call, unsigned position) {
  return rvp_vpi_number(call, position) != 0;
}

/* Verilog has no final block. A failure shows later, in the exit status. */
static PLI_INT32 detach(s_cb_data *callback) {
  if (rvprof_dpi_detach(self((const void *)callback->user_data), 0)) rvprof_dpi_finish();
  return 0;
}

static void attach(const struct rvp_vpi_call *call) {
  rvp_handle handle =
      rvprof_dpi_attach(rvp_vpi_path(call).text, rvp_vpi_text(call, 1).text, (int)word(call, 2));
  rvp_vpi_put_number(call, 0, handle);
  (void)vpi_register_cb(
      &(s_cb_data){.reason = cbEndOfSimulation, .cb_rtn = detach, .user_data = (PLI_BYTE8 *)call});
}

/* All plusargs are on vvp's command line, so none is asked for. */
static void start(const struct rvp_vpi_call *call) {
  (void)call;
  rvprof_dpi_start();
}

static void select_hart(const struct rvp_vpi_call *call) {
  rvprof_dpi_select_hart(self(call), word(call, 1));
}

static void flag(const struct rvp_vpi_call *call) {
  rvprof_dpi_flag(self(call), bit(call, 1), bit(call, 2), bit(call, 3));
}

static void unknown(const struct rvp_vpi_call *call) {
  rvprof_dpi_unknown(self(call), word(call, 1));
}

static void retire(const struct rvp_vpi_call *call) {
  int answer = rvprof_dpi_retire(self(call), rvp_vpi_number(call, 1), rvp_vpi_number(call, 2),
                                 word(call, 3), word(call, 4), rvp_vpi_number(call, 5));
  if (answer == RVP_DPI_FINISH) vpi_control(vpiFinish, 0);
}

static void count(const struct rvp_vpi_call *call) {
  rvprof_dpi_count(self(call), (int)word(call, 1), rvp_vpi_number(call, 2));
}

static void find(const struct rvp_vpi_call *call) {
  rvp_vpi_put_number(call, 0,
                     rvprof_dpi_find(rvp_vpi_path(call).text, rvp_vpi_text(call, 1).text, 1));
}

static void request(const struct rvp_vpi_call *call) {
  (void)rvprof_dpi_request(self(call), rvp_vpi_number(call, 1), rvp_vpi_number(call, 2),
                           rvp_vpi_number(call, 3));
}

static void expect_counters(const struct rvp_vpi_call *call) {
  rvprof_dpi_expect_counters(rvp_vpi_text(call, 0).text);
}

static void add_counter(const struct rvp_vpi_call *call) {
  int counter = rvprof_dpi_add_counter(rvp_vpi_number(call, 1), rvp_vpi_text(call, 2).text);
  rvp_vpi_put_number(call, 0, (uint32_t)counter);
}

static void count_at(const struct rvp_vpi_call *call) {
  (void)rvprof_dpi_count_at(self(call), (int)word(call, 1), rvp_vpi_number(call, 2),
                            rvp_vpi_number(call, 3), rvp_vpi_number(call, 4), word(call, 5));
}

static void pause_counting(const struct rvp_vpi_call *call) {
  (void)call;
  rvprof_dpi_pause();
}

static void resume_counting(const struct rvp_vpi_call *call) {
  (void)call;
  rvprof_dpi_resume();
}

static void begin_profile(const struct rvp_vpi_call *call) {
  rvprof_dpi_begin_profile(rvp_vpi_text(call, 0).text, rvp_vpi_text(call, 1).text);
}

static void end_profile(const struct rvp_vpi_call *call) { rvprof_dpi_end_profile(bit(call, 0)); }

static void current(const struct rvp_vpi_call *call) {
  rvp_vpi_put_number(call, 0, rvprof_dpi_current(word(call, 1), bit(call, 2)));
}

static void name(const struct rvp_vpi_call *call) {
  uint32_t words[RVP_DPI_NAME_WORDS];
  rvprof_dpi_name(rvp_vpi_number(call, 0), words);
  rvp_vpi_put_words(call, 1, words, RVP_DPI_NAME_WORDS);
}

static void register_tasks(void) {
  static const struct rvp_vpi_task tasks[] = {
      {"$rvprof_attach", 3, attach},
      {"$rvprof_start", 0, start},
      {"$rvprof_select_hart", 2, select_hart},
      {"$rvprof_flag", 4, flag},
      {"$rvprof_unknown", 2, unknown},
      {"$rvprof_retire", 6, retire},
      {"$rvprof_count", 3, count},
      {"$rvprof_find", 2, find},
      {"$rvprof_request", 4, request},
      {"$rvprof_expect_counters", 1, expect_counters},
      {"$rvprof_add_counter", 3, add_counter},
      {"$rvprof_count_at", 6, count_at},
      {"$rvprof_pause", 0, pause_counting},
      {"$rvprof_resume", 0, resume_counting},
      {"$rvprof_begin_profile", 2, begin_profile},
      {"$rvprof_end_profile", 1, end_profile},
      {"$rvprof_current", 3, current},
      {"$rvprof_name", 2, name},
  };
  for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) rvp_vpi_register(&tasks[i]);
}

void (*vlog_startup_routines[])(void) = {register_tasks, NULL};
