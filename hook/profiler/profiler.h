/* What rvprof's own front ends may do with a handle, beyond rvprof.h. */
#pragma once
#include "options/options.h"
#include "profile/profile.h"
#include "track/event.h"

struct rvp_progress {
  uint64_t records;      /* Trapping ones too. 0: nothing has arrived. */
  uint64_t instructions; /* Inside the counted region or not. */
  bool has_cycles;
  unsigned xlen;     /* The first ELF's, or 0. */
  uint32_t function; /* Where the latest record ran, if there is one. */
};

/* The handle's options: to set before rvprof_open, and to read afterwards. */
struct rvp_options *rvp_profiler_options(rvprof *profiler);

/* The rest need an open handle. */

/* The profile so far, with open frames as if closed. The caller frees it. NULL on failure. */
struct rvp_profile *rvp_profiler_snapshot(rvprof *profiler, struct rvp_error *error);

struct rvp_progress rvp_profiler_progress(const rvprof *profiler);

void rvp_profiler_observe(rvprof *profiler, rvp_observer *observer, void *context);

/* The demangled, printable name of a function in an event or in the progress. The caller frees it.
 * NULL without memory. */
char *rvp_profiler_function_name(const rvprof *profiler, uint32_t function);
