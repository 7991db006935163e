/* The allocator is replaced for the whole process, so that libc, cJSON, zlib and elfutils fail too,
 * and hands on to AddressSanitizer's. The other calls are redirected by the linker's --wrap. */
#include "inject.h"

#include <elfutils/libdw.h>
#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/json.h"

/* The sanitizer allocates before it is ready to check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

_Thread_local struct fault_plan fault_plan;

UNCHECKED static bool strikes(enum fault_kind kind) {
  if (fault_plan.kind != kind) return false;
  if (!fault_plan.countdown ? !fault_plan.lasting : --fault_plan.countdown > 0) return false;
  if (fault_plan.trace) {
    fault_plan.trace = false;
    __sanitizer_print_stack_trace();
  }
  errno = kind == ALLOCATION_FAULT ? ENOMEM : ENOSPC;
  return true;
}

static ssize_t read_through(void *file, char *bytes, size_t size) {
  return read(fileno(file), bytes, size);
}

static ssize_t write_through(void *file, const char *bytes, size_t size) {
  ssize_t written = write(fileno(file), bytes, size);
  return written < 0 ? 0 : written;
}

static int seek_through(void *file, off64_t *offset, int whence) {
  *offset = lseek(fileno(file), *offset, whence);
  return *offset < 0 ? -1 : 0;
}

static int close_through(void *file) { return fclose(file) != 0 || strikes(OUTPUT_FAULT) ? -1 : 0; }

/* libc's own calls to write cannot be redirected, so the stream is one of ours. */
static FILE *faulty_stream(FILE *file) {
  if (!file) return NULL;
  enum fault_kind kind = suspend_faults();
  cookie_io_functions_t through = {read_through, write_through, seek_through, close_through};
  FILE *stream = fopencookie(file, "w+", through);
  stream->_fileno = fileno(file);
  fault_plan.kind = kind;
  return stream;
}

/* Thousands of trials would spend most of their time filling the default quarantine. */
UNCHECKED const char *__asan_default_options(void) { return "quarantine_size_mb=4"; }

#define ALLOCATOR(type, name, parameters, ...)                                                     \
  type __interceptor_##name parameters;                                                            \
  UNCHECKED type name parameters {                                                                 \
    return strikes(ALLOCATION_FAULT) ? NULL : __interceptor_##name(__VA_ARGS__);                   \
  }

ALLOCATOR(void *, malloc, (size_t size), size)
ALLOCATOR(void *, calloc, (size_t count, size_t size), count, size)
ALLOCATOR(void *, realloc, (void *block, size_t size), block, size)
ALLOCATOR(void *, reallocarray, (void *block, size_t count, size_t size), block, count, size)
ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t size), alignment, size)
ALLOCATOR(char *, strdup, (const char *text), text)
ALLOCATOR(char *, strndup, (const char *text, size_t length), text, length)

#define WRAP(type, name, parameters)                                                               \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters

WRAP(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset)) {
  return strikes(ALLOCATION_FAULT) ? MAP_FAILED
                                   : __real_mmap(at, size, access, flags, file, offset);
}

/* Returns what `call` does when nothing fails in it. */
#define RETURN_UNDISTURBED(type, call)                                                             \
  enum fault_kind kind = suspend_faults();                                                         \
  type result = call;                                                                              \
  fault_plan.kind = kind;                                                                          \
  return result

static bool spares_json(void) {
  return fault_plan.spare_json && fault_plan.kind == ALLOCATION_FAULT;
}

WRAP(struct rvp_profile *, rvp_profile_load, (const char *path, struct rvp_error *error)) {
  if (!spares_json()) return __real_rvp_profile_load(path, error);
  if (strikes(ALLOCATION_FAULT)) {
    rvp_error_set(error, "%s: out of memory", path);
    return NULL;
  }
  RETURN_UNDISTURBED(struct rvp_profile *, __real_rvp_profile_load(path, error));
}

WRAP(bool, rvp_profile_save,
     (const struct rvp_profile *profile, FILE *stream, struct rvp_error *error)) {
  if (!spares_json()) return __real_rvp_profile_save(profile, stream, error);
  if (strikes(ALLOCATION_FAULT)) return rvp_fail_memory(error);
  RETURN_UNDISTURBED(bool, __real_rvp_profile_save(profile, stream, error));
}

/* elfutils 0.188 survives no failure in these two: each reports success and crashes on the next
 * call, or leaks, and a caller cannot tell. */
WRAP(int, dwarf_get_units,
     (Dwarf * dwarf, Dwarf_CU *unit, Dwarf_CU **next, Dwarf_Half *version, uint8_t *type,
      Dwarf_Die *die, Dwarf_Die *subdie)) {
  RETURN_UNDISTURBED(int, __real_dwarf_get_units(dwarf, unit, next, version, type, die, subdie));
}

WRAP(Elf_Scn *, elf_newscn, (Elf * elf)) { RETURN_UNDISTURBED(Elf_Scn *, __real_elf_newscn(elf)); }

WRAP(FILE *, fopen, (const char *path, const char *mode)) {
  if (*mode == 'r') return __real_fopen(path, mode);
  return strikes(OUTPUT_FAULT) ? NULL : faulty_stream(__real_fopen(path, mode));
}

WRAP(FILE *, tmpfile, (void)) {
  if (strikes(OUTPUT_FAULT)) return NULL;
  enum fault_kind kind = suspend_faults();
  FILE *file = fdopen(memfd_create("tmpfile", 0), "w+");
  fault_plan.kind = kind;
  return faulty_stream(file); /* NOLINT(clang-analyzer-unix.Stream): close_through closes it. */
}

WRAP(ssize_t, write, (int file, const void *bytes, size_t size)) {
  return strikes(OUTPUT_FAULT) ? -1 : __real_write(file, bytes, size);
}

WRAP(int, close, (int file)) { return __real_close(file) != 0 || strikes(OUTPUT_FAULT) ? -1 : 0; }

WRAP(int, rename, (const char *from, const char *to)) {
  return strikes(OUTPUT_FAULT) ? -1 : __real_rename(from, to);
}

/* Thousands of trials need not wait for the disk. */
WRAP(int, fsync, (int file)) {
  (void)file;
  return strikes(OUTPUT_FAULT) ? -1 : 0;
}
