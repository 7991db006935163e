/* Makes a C function a Verilog system task, and gives it its arguments by position. */
#pragma once
#include <iverilog/vpi_user.h>
#include <stddef.h>
#include <stdint.h>

enum { RVP_VPI_MOST_ARGUMENTS = 8, RVP_VPI_TEXT_SIZE = 4096, RVP_VPI_MOST_WORDS = 16 };

/* One place in the design that calls a task. */
struct rvp_vpi_call {
  vpiHandle scope, arguments[RVP_VPI_MOST_ARGUMENTS];
};

struct rvp_vpi_task {
  const char *name; /* With its $. */
  unsigned argument_count;
  void (*run)(const struct rvp_vpi_call *call);
};

/* The task must last. A call with another number of arguments is named once, and does nothing. */
void rvp_vpi_register(const struct rvp_vpi_task *task);

/* Up to 64 bits. X and Z read as 0, as they do through DPI. */
uint64_t rvp_vpi_number(const struct rvp_vpi_call *call, unsigned position);

/* Copies, since the simulator has one buffer for all texts. */
struct rvp_vpi_text {
  char text[RVP_VPI_TEXT_SIZE];
};
struct rvp_vpi_text rvp_vpi_text(const struct rvp_vpi_call *call, unsigned position);
struct rvp_vpi_text rvp_vpi_path(const struct rvp_vpi_call *call);

/* These assign to an argument, which must be a reg of just that many words, or of two. */
void rvp_vpi_put_words(const struct rvp_vpi_call *call, unsigned position, const uint32_t *words,
                       size_t count);
void rvp_vpi_put_number(const struct rvp_vpi_call *call, unsigned position, uint64_t number);
