/* What rvprof knows of particular kernels, which is only how they name their tasks and which task
 * idles. Stacks are followed without any of it. To add a kernel, add its rows in kernels.c. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* A function that is told of a task, with the register that holds each fact at its entry, or 0. A
 * name alone goes to the next stack that the same task sets up. */
struct rvp_kernel_call {
  const char *symbol;
  uint8_t name;   /* The address of a string. */
  uint8_t handle; /* With a name and no stack, the task is renamed. */
  /* With a handle and a stack, all that starts on that stack is one task. */
  uint8_t stack_base, stack_size, stack_top;
};

/* The row for a function's symbol, or NULL. A compiler's clone has none: its arguments
 * may differ. */
const struct rvp_kernel_call *rvp_kernel_call_of(const char *symbol);

/* The name of the task whose stack a kernel declares under this symbol, or NULL. It is static, or
 * lies in `symbol`. */
const char *rvp_kernel_task_of_stack(const char *symbol);

/* Whether a task that has this function for its entry, or this stack, is a kernel's idle task. */
bool rvp_kernel_idles_in(const char *symbol);

/* Whether what this function calls through a pointer is a kernel thread's own function. */
bool rvp_kernel_starts_threads(const char *symbol);
