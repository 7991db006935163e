#include "image/aliases.h"

#include <fnmatch.h>
#include <string.h>

#include "support/order.h"

/* Shell patterns, in any case. Each list ends with NULL. */
static const char *const telling_names[] = {
    /* What stands in for many unused handlers should not be named after one of them. */
    "*default*handler*", "*default*isr*", "*default*irq*", "*dummy*handler*", "*unhandled*",
    "*unexpected*", "*spurious*",
    /* Linker scripts put labels of their own at the entry point. */
    "_start", NULL};

/* C libraries keep these beside the standard names. */
static const char *const obsolete_names[] = {
    "cfree",    "bcmp",      "index",   "rindex",   "gsignal", "ssignal",
    "gamma",    "gamma[fl]", "drem",    "drem[fl]", "pow10",   "pow10[fl]",
    "memalign", "strtoq",    "strtouq", "llseek",   NULL};

static bool is_listed(const char *const *patterns, const char *name) {
  for (; *patterns; patterns++)
    if (fnmatch(*patterns, name, FNM_CASEFOLD) == 0) return true;
  return false;
}

static size_t underscores(const char *name) { return strspn(name, "_"); }

/* The earlier test outweighs the later. `best` may be NULL. */
static bool is_better(const struct rvp_elf_label *label, const struct rvp_elf_label *best) {
  if (!best) return true;
  const char *a = label->name, *b = best->name;
  int order = rvp_compare(label->kind, best->kind);
  if (!order) order = is_listed(telling_names, b) - is_listed(telling_names, a);
  if (!order) order = rvp_compare(underscores(a), underscores(b));
  if (!order) order = is_listed(obsolete_names, a) - is_listed(obsolete_names, b);
  if (!order) order = (label->scope != RVP_NONE) - (best->scope != RVP_NONE);
  if (!order) order = rvp_compare(strlen(a), strlen(b));
  return order < 0;
}

/* A weak name is either the public form of the strong one, as `write` is of `__libc_write`, or a
 * hook that nobody filled, as `uart_isr` is beside `__halt`. Only the first may win. */
const struct rvp_elf_label *rvp_preferred_label(const struct rvp_elf_label *labels,
                                                uint32_t count) {
  const struct rvp_elf_label *strong = NULL;
  for (uint32_t i = 0; i < count; i++)
    if (!labels[i].is_weak && is_better(&labels[i], strong)) strong = &labels[i];
  const struct rvp_elf_label *best = strong;
  for (uint32_t i = 0; i < count; i++) {
    const struct rvp_elf_label *label = &labels[i];
    bool competes = !strong || label->kind < strong->kind || strstr(strong->name, label->name) ||
                    is_listed(telling_names, label->name);
    if (label->is_weak && competes && is_better(label, best)) best = label;
  }
  return best;
}
