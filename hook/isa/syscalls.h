/* Linux's system calls on RISC-V, which pk shares. */
#pragma once
#include <stddef.h>
#include <stdint.h>

enum { RVP_SYS_RT_SIGRETURN = 139, RVP_SYS_CLONE = 220, RVP_SYS_CLONE3 = 435 };

/* The name is static. NULL for a number that has none. */
const char *rvp_syscall_name(uint32_t number);

/* The inverse, for a name of `length` characters. UINT32_MAX if there is none. */
uint32_t rvp_syscall_number(const char *name, size_t length);
