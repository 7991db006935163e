/* Writes a snapshot's files on a thread of its own, so that the simulation can go on. The thread
 * lasts for that one write, runs none of the host's signal handlers, and prints nothing. */
#pragma once
#include <pthread.h>
#include <stdatomic.h>

#include "profiler/write.h"

/* Zeroed, it is idle. */
struct rvp_background {
  struct rvp_write write;
  bool is_busy; /* From the start until it is awaited. */
  bool has_thread;
  pthread_t thread;
  atomic_bool is_done;
  double cpu_seconds; /* That the files took, once it is done. */
};

/* Starts on `write`, which has begun. If no thread can be had, it writes before it returns. */
void rvp_background_start(struct rvp_background *background);

/* Waits until it is done, and ends the write. Returns as rvp_write_end does. */
bool rvp_background_await(struct rvp_background *background);
