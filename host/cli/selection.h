/* The flags that choose what to show of a profile, which work alike in every command that
 * has them. */
#pragma once
#include "cli/command.h"
#include "profile/filter.h"

/* Rows for a command's table of flags. */
/* clang-format off */
#define RVP_FILTER_FLAGS                                                                           \
  {"focus", 0, "FUNCTION", "keep only the stacks through FUNCTION; may be repeated", NULL},        \
  {"ignore", 0, "FUNCTION", "drop every stack through FUNCTION; may be repeated", NULL},           \
  {"hart", 0, "ID", "keep only this hart; may be repeated", NULL},                                 \
  {"task", 0, "NAME", "keep only this task; may be repeated", NULL},                               \
  {"process", 0, "PROGRAM", "keep only this program, with all its runs; may be repeated", NULL},   \
  {"mode", 0, "user|supervisor|machine", "keep only this mode; may be repeated", NULL},            \
  {"in-elf", 0, "FILE", "keep only the code of this ELF; may be repeated", NULL}
#define RVP_SELECTION_FLAGS                                                                        \
  {"metric", 0, "NAME", "instructions, cycles or a counter; cycles if there are any", NULL},       \
  RVP_FILTER_FLAGS,                                                                                \
  {"no-inlines", 0, NULL, "count inlined code as part of the function that holds it", NULL},       \
  {"clock", 0, "RATE", "add times, at a clock rate such as 100MHz", NULL},                         \
  {"objdump", 0, "COMMAND", "the RISC-V objdump to disassemble with; else those on PATH", NULL}
/* clang-format on */

/* Returns an exit status, having complained of any failure. Free the filter's harts either way. */
int rvp_read_filter(const struct rvp_arguments *arguments, struct rvp_filter *filter);

/* NULL on failure. */
struct rvp_profile *rvp_load_filtered(const char *path, const struct rvp_filter *filter,
                                      struct rvp_error *error);

struct rvp_selection {
  const char *path;
  struct rvp_profile *profile; /* Filtered. */
  uint32_t metric;
  uint64_t whole; /* The metric's total before filtering. */
};

/* Loads the profile that the first operand names, and applies the flags, with --mnemonics if the
 * command has it. Returns an exit status, having complained of any failure. Free the profile either
 * way. */
int rvp_select(struct rvp_selection *selection, const struct rvp_arguments *arguments);
