/* Feeds a file of rvprof_record structs to the C API, over and over until COUNT have gone in.
 * Prints the seconds that opening and writing took together. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rvprof.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool replay(rvprof *profiler, FILE *file, uint64_t count) {
  static struct rvprof_record records[1024];
  uint64_t cycle = 0;
  while (count) {
    size_t length = fread(records, sizeof *records, sizeof records / sizeof *records, file);
    if (ferror(file) || (feof(file) && fseek(file, 0, SEEK_SET)) || !(length || cycle))
      return false;
    for (size_t i = 0; i < length && count; i++, count--) {
      records[i].cycle = cycle += 1 + i % 2;
      if (rvprof_retire(profiler, &records[i]) != RVPROF_OK) return false;
    }
  }
  return true;
}

int main(int argc, char **argv) {
  if (argc != 5 && argc != 6) {
    fputs("usage: rvprof-replay ELF OUT RECORDS COUNT [SWITCH]\n", stderr);
    return 2;
  }
  FILE *file = fopen(argv[3], "rb");
  if (!file) {
    perror(argv[3]);
    return 1;
  }

  double start = now();
  rvprof *profiler = rvprof_new();
  bool ok = rvprof_set(profiler, "elf", argv[1]) == RVPROF_OK &&
            rvprof_set(profiler, "out", argv[2]) == RVPROF_OK &&
            (!argv[5] || rvprof_set(profiler, argv[5], NULL) == RVPROF_OK) &&
            rvprof_open(profiler) == RVPROF_OK;
  double seconds = now() - start;

  ok = ok && replay(profiler, file, strtoull(argv[4], NULL, 10));

  start = now();
  ok = ok && rvprof_write(profiler) == RVPROF_OK;
  seconds += now() - start;

  if (ok)
    printf("%f\n", seconds);
  else
    fprintf(stderr, "rvprof-replay: cannot replay %s. %s\n", argv[3], rvprof_error(profiler));
  rvprof_free(profiler);
  fclose(file);
  return !ok;
}
