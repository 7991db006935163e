/* Runs main, leaves its result in the last word of RAM, and halts the core. */
  .globl _start
  .type _start, @function
_start:
  li sp, 0x3ff0
  .option push
  .option norelax
  la gp, __global_pointer$
  .option pop
  call main
  sw a0, 12(sp)
  ebreak
  .size _start, . - _start
