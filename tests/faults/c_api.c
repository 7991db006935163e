/* c-api OPTION VALUE...: a testbench that takes the C API through its whole life, on the records in
 * the file "records". Like a simulation, it carries on whatever fails. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "inject.h"
#include "rvprof.h"

static bool report(const rvprof *profiler, enum rvprof_status status) {
  if (status != RVPROF_OK) (void)fprintf(stderr, "%s\n", rvprof_error(profiler));
  return status == RVPROF_OK;
}

int c_api_main(int argc, char **argv) {
  static struct rvprof_record records[1 << 14];
  enum fault_kind kind = suspend_faults();
  int file = open("records", O_RDONLY);
  ssize_t size = read(file, records, sizeof records);
  bool ok = close(file) == 0 && size > 0;
  fault_plan.kind = kind;

  rvprof *profiler = rvprof_new();
  for (int i = 1; ok && i + 1 < argc; i += 2)
    ok = report(profiler, rvprof_set(profiler, argv[i], argv[i + 1]));
  ok = ok && report(profiler, rvprof_open(profiler));
  for (ssize_t i = 0; i < size / (ssize_t)sizeof *records; i++) {
    ok &= rvprof_retire(profiler, &records[i]) == RVPROF_OK;
    rvprof_count(profiler, 0, 1);
  }
  /* A write that failed must not spoil the next. */
  ok &= report(profiler, rvprof_write(profiler)) || report(profiler, rvprof_write(profiler));
  rvprof_free(profiler);
  return !ok;
}
