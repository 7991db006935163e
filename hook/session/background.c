#include "session/background.h"

#include <time.h>

#include "support/thread.h"

static double cpu_seconds(void) {
  struct timespec used;
  (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void *write_files(void *context) {
  struct rvp_background *background = context;
  double before = cpu_seconds();
  background->write.is_in_background = true;
  rvp_write_files(&background->write);
  /* This takes time too, which the simulation need not wait for. */
  rvp_profile_free(background->write.profile);
  background->write.profile = NULL;
  background->cpu_seconds = cpu_seconds() - before;
  background->is_done = true;
  return NULL;
}

void rvp_background_start(struct rvp_background *background) {
  background->is_busy = true;
  background->is_done = false;
  background->has_thread = rvp_thread_start(&background->thread, write_files, background) == 0;
  if (!background->has_thread) (void)write_files(background);
}

bool rvp_background_await(struct rvp_background *background) {
  if (background->has_thread) (void)pthread_join(background->thread, NULL);
  background->is_busy = false;
  return rvp_write_end(&background->write);
}
