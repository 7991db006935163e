/* Prints what the decoder makes of instruction words, for tests to compare with binutils.
 *
 *   decode_probe XLEN < HEXADECIMAL_WORDS
 *
 * The answer to each line is LENGTH FLOW RD RS1 OFFSET. RS1 is "pc" or "memory" for a jump whose
 * target comes from there.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "isa/decode.h"

static const char *flow_name(enum rvp_flow flow) {
  switch (flow) {
  case RVP_FLOW_NEXT: return "next";
  case RVP_FLOW_BRANCH: return "branch";
  case RVP_FLOW_JUMP: return "jump";
  case RVP_FLOW_CALL: return "call";
  case RVP_FLOW_INDIRECT: return "indirect";
  case RVP_FLOW_RETURN: return "return";
  case RVP_FLOW_TRAP_RETURN: return "trap-return";
  case RVP_FLOW_ECALL: return "ecall";
  case RVP_FLOW_EBREAK: return "ebreak";
  case RVP_FLOW_WFI: return "wfi";
  default: return "unknown";
  }
}

static void print_instruction(struct rvp_instruction decoded) {
  printf("%u %s x%u ", decoded.length, flow_name(decoded.flow), decoded.rd);
  if (decoded.flow == RVP_FLOW_BRANCH || decoded.base == RVP_BASE_RS1)
    printf("x%u", decoded.rs1);
  else
    printf("%s", decoded.base == RVP_BASE_PC ? "pc" : "memory");
  printf(" %" PRId32 "\n", decoded.immediate);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  struct rvp_isa isa = {.xlen = (unsigned)strtoul(argv[1], NULL, 10)};
  char line[32];
  while (fgets(line, sizeof line, stdin))
    print_instruction(rvp_decode((uint32_t)strtoul(line, NULL, 16), isa));
  return fflush(stdout) != 0;
}
