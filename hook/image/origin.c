#include "image/origin.h"

#include <fnmatch.h>

/* Shell patterns. Each list ends with NULL. */
static const char *const runtime_names[] = {
    "__riscv_save_*", "__riscv_restore_*", "OUTLINED_FUNCTION_*", "_Unwind_*",
    /* Arithmetic helpers end in their machine modes: __udivdi3, __fixdfsi. */
    "__*[hsdt][ifc][234]", "__fix*[hsdt]f[sdt]i", "__float*[sdt]i[hsdt]f", NULL};

static const char *const runtime_paths[] = {"*/libgcc/*", "*/compiler-rt/*",
                                            "*/compiler[-_]builtins*/*", NULL};

static const char *const library_paths[] = {
    /* C: the sources of newlib, picolibc, musl and glibc, and a toolchain's headers */
    "*/libc/*", "*/libm/*", "*/libgloss/*", "*/picolibc/*", "*/picocrt/*", "*/musl/*", "*/glibc/*",
    "*-elf/include/*", "/usr/include/*",
    /* C++ */
    "*/libstdc++-v3/*", "*/libcxx/*", "*/libcxxabi/*", "*/include/c++/*",
    /* Rust */
    "/rustc/*", "*library/core/src/*", "*library/alloc/src/*", "*library/std/src/*", NULL};

static const char *const library_names[] = {
    "__*",
    /* std::, the operators new and delete, and Rust's core, alloc and std */
    "_ZS[tabsiod]*", "_ZNS[tabsiod]*", "_ZNKS[tabsiod]*", "_ZN9__gnu_cxx*", "_ZN10__cxxabiv1*",
    "_Zn[wa]*", "_Zd[la]*", "_ZN4core*17h*", "_ZN5alloc*17h*", "_ZN3std*17h*",
    /* C, with newlib's reentrant forms */
    "memcpy", "memmove", "memset", "memcmp", "memchr", "strlen", "strnlen", "strcmp", "strncmp",
    "strcpy", "strncpy", "strcat", "strchr", "strrchr", "strstr", "strto[dfl]", "strtoul", "malloc",
    "calloc", "realloc", "free", "qsort", "bsearch", "setjmp", "longjmp", "printf", "[fsv]printf",
    "snprintf", "v[fs]printf", "vsnprintf", "puts", "fputs", "fputc", "putchar", "fwrite", "fflush",
    "_[a-z]*_r", NULL};

static bool matches(const char *const *patterns, const char *text) {
  for (; *patterns; patterns++)
    if (fnmatch(*patterns, text, 0) == 0) return true;
  return false;
}

enum rvp_origin rvp_origin_of(const char *symbol, const char *path) {
  if (matches(runtime_names, symbol) || matches(runtime_paths, path)) return RVP_ORIGIN_RUNTIME;
  bool is_library = *path ? matches(library_paths, path) : matches(library_names, symbol);
  return is_library ? RVP_ORIGIN_LIBRARY : RVP_ORIGIN_USER;
}
