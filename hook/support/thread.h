/* Threads of rvprof's own, in someone else's process. */
#pragma once
#include <pthread.h>

/* As pthread_create, but with all signals blocked. The thread then runs none of the host's
 * handlers, and a closed pipe or a file size limit fails its write instead of killing the process.
 */
int rvp_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
