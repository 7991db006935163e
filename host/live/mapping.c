#include "live/mapping.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* It counts as resident memory, and signals wait for its end. */
enum { WINDOW = 2 << 20 };

static const char *volatile window;
static sigjmp_buf escape;

/* A page that the file no longer has raises SIGBUS. Any other cause stays fatal. */
static void on_bus_error(int number, siginfo_t *info, void *context) {
  (void)context;
  if ((uintptr_t)info->si_addr - (uintptr_t)window < WINDOW) siglongjmp(escape, 1);
  (void)signal(number, SIG_DFL);
  (void)raise(number);
}

static bool feed_window(struct rvp_trace *trace, size_t skipped) {
  if (sigsetjmp(escape, true)) return false;
  rvp_trace_feed(trace, (struct rvp_text){window + skipped, window + WINDOW});
  return true;
}

long rvp_feed_mapped(int descriptor, uint64_t size, struct rvp_trace *trace) {
  off_t position = lseek(descriptor, 0, SEEK_CUR), start = position - position % WINDOW;
  if (position < 0 || (uint64_t)start + WINDOW > size) return 0;
  void *mapped = mmap(NULL, WINDOW, PROT_READ, MAP_SHARED | MAP_POPULATE, descriptor, start);
  if (mapped == MAP_FAILED) return 0;
  window = mapped;

  struct sigaction ours = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, before;
  (void)sigaction(SIGBUS, &ours, &before);
  bool fed = feed_window(trace, (size_t)(position - start));
  (void)sigaction(SIGBUS, &before, NULL);
  (void)munmap(mapped, WINDOW);
  if (!fed || lseek(descriptor, start + WINDOW, SEEK_SET) < 0) return -1;
  return start + WINDOW - position;
}
