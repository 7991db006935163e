/* For LD_PRELOAD: fails the allocation whose number, from 1, is in FAILING_ALLOCATION. */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static _Atomic long remaining;

/* Programs that this one starts are spared. */
__attribute__((constructor)) static void arm(void) {
  const char *number = getenv("FAILING_ALLOCATION");
  remaining = number ? atol(number) : 0;
  unsetenv("LD_PRELOAD");
}

static bool fails(void) {
  if (--remaining) return false;
  errno = ENOMEM;
  return true;
}

void *malloc(size_t size) { return fails() ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return fails() ? NULL : __libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return fails() ? NULL : __libc_realloc(memory, size); }
