#include "isa/cause.h"

#include "support/array.h"

static const char *const interrupts[] = {
    [1] = "supervisor software",      [2] = "virtual supervisor software",
    [3] = "machine software",         [5] = "supervisor timer",
    [6] = "virtual supervisor timer", [7] = "machine timer",
    [9] = "supervisor external",      [10] = "virtual supervisor external",
    [11] = "machine external",        [12] = "supervisor guest external",
    [13] = "counter overflow",
};

static const char *const exceptions[] = {
    [0] = "instruction address misaligned",
    [1] = "instruction access fault",
    [2] = "illegal instruction",
    [3] = "breakpoint",
    [4] = "load address misaligned",
    [5] = "load access fault",
    [6] = "store/AMO address misaligned",
    [7] = "store/AMO access fault",
    [8] = "ecall from U-mode",
    [9] = "ecall from S-mode",
    [10] = "ecall from VS-mode",
    [11] = "ecall from M-mode",
    [12] = "instruction page fault",
    [13] = "load page fault",
    [15] = "store/AMO page fault",
    [16] = "double trap",
    [18] = "software check",
    [19] = "hardware error",
    [20] = "instruction guest-page fault",
    [21] = "load guest-page fault",
    [22] = "virtual instruction",
    [23] = "store/AMO guest-page fault",
};

const char *rvp_cause_name(bool is_interrupt, uint64_t code) {
  if (is_interrupt) return code < RVP_LENGTH(interrupts) ? interrupts[code] : NULL;
  return code < RVP_LENGTH(exceptions) ? exceptions[code] : NULL;
}
