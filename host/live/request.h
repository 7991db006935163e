/* rvprof-live's command line. */
#pragma once
#include "options/options.h"
#include "readers/columns.h"
#include "readers/reader.h"
#include "readers/wave_request.h"

/* An option of the shared table, as a flag gave it. */
struct rvp_setting {
  const char *name, *value;
};

/* Its texts point into argv. */
struct rvp_request {
  const char *input;                     /* NULL: standard input, or the simulator. */
  char **command;                        /* The simulator's words, or NULL. */
  const struct rvp_trace_format *format; /* NULL: recognise it. */
  struct rvp_trace_givens given;         /* Without the image. */
  struct rvp_layout columns;
  struct rvp_wave_request waves;
  bool trace_calls, echo, spike_plugin;
  bool answered;                /* It was --help or --version, and nothing is left to do. */
  struct rvp_setting *settings; /* The caller frees them, also after a failure. */
  uint32_t setting_count;
};

/* Reads the environment and then the arguments. Those of the shared table go into `options`. */
enum rvprof_status rvp_request_parse(struct rvp_request *request, char **arguments,
                                     struct rvp_options *options, struct rvp_error *error);

/* "spike, ibex, ...". The text is static. */
const char *rvp_trace_format_names(void);
