#include "support/thread.h"

#include <signal.h>

int rvp_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
  sigset_t all, before;
  (void)sigfillset(&all);
  (void)pthread_sigmask(SIG_SETMASK, &all, &before);
  int failure = pthread_create(thread, NULL, run, argument);
  (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
  return failure;
}
