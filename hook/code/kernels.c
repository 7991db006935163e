#include "code/kernels.h"

#include <string.h>

#include "support/array.h"

enum { A0 = 10, A1, A2, A3, A4, A5 };

static const struct rvp_kernel_call calls[] = {
    /* FreeRTOS */
    {"xTaskCreate", .name = A1},
    {"xTaskCreateStatic", .name = A1},
    {"xTaskCreateAffinitySet", .name = A1},
    {"xTaskCreateStaticAffinitySet", .name = A1},
    {"xTaskCreatePinnedToCore", .name = A1},
    {"xTaskCreateStaticPinnedToCore", .name = A1},
    {"pxPortInitialiseStack", .stack_top = A0},
    /* RT-Thread */
    {"rt_thread_create", .name = A0},
    {"rt_thread_init", .name = A1},
    {"rt_hw_stack_init", .stack_top = A2},
    /* ThreadX */
    {"_tx_thread_create", .name = A1, .stack_base = A4, .stack_size = A5},
    /* Zephyr */
    {"arch_new_thread", .handle = A0, .stack_base = A1, .stack_top = A2},
    {"z_impl_k_thread_name_set", .handle = A0, .name = A1},
};

/* Zephyr passes these names on the stack, where they cannot be seen. Without a name, the rest of
 * the symbol is the name. Its start-up code borrows the stack that interrupts use later. */
static const struct {
  const char *prefix, *name;
} stacks[] = {{"_k_thread_stack_", NULL},
              {"z_main_stack", "main"},
              {"z_idle_stacks", "idle"},
              {"z_interrupt_stacks", "boot"}};

static const char *const idlers[] = {"prvIdleTask",          "prvPassiveIdleTask",
                                     "rt_thread_idle_entry", "idle_thread_entry",
                                     "_tx_thread_schedule",  "z_idle_stacks"};

/* Linux's, of several versions. */
static const char *const thread_starters[] = {"ret_from_kernel_thread", "ret_from_fork",
                                              "ret_from_fork_kernel", "kthread"};

/* A compiler appends such as ".lto_priv.0". */
static bool is_named(const char *symbol, const char *name) {
  size_t length = strlen(name);
  return strncmp(symbol, name, length) == 0 &&
         (!symbol[length] || strncmp(symbol + length, ".lto_priv", strlen(".lto_priv")) == 0 ||
          strncmp(symbol + length, ".llvm", strlen(".llvm")) == 0);
}

const struct rvp_kernel_call *rvp_kernel_call_of(const char *symbol) {
  for (size_t i = 0; i < RVP_LENGTH(calls); i++)
    if (*symbol == *calls[i].symbol && is_named(symbol, calls[i].symbol)) return &calls[i];
  return NULL;
}

const char *rvp_kernel_task_of_stack(const char *symbol) {
  for (size_t i = 0; i < RVP_LENGTH(stacks); i++) {
    size_t length = strlen(stacks[i].prefix);
    if (strncmp(symbol, stacks[i].prefix, length) == 0)
      return stacks[i].name ? stacks[i].name : symbol + length;
  }
  return NULL;
}

bool rvp_kernel_idles_in(const char *symbol) {
  for (size_t i = 0; i < RVP_LENGTH(idlers); i++)
    if (is_named(symbol, idlers[i])) return true;
  return false;
}

bool rvp_kernel_starts_threads(const char *symbol) {
  for (size_t i = 0; i < RVP_LENGTH(thread_starters); i++)
    if (is_named(symbol, thread_starters[i])) return true;
  return false;
}
