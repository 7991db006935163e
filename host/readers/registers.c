#include "readers/registers.h"

#include <ctype.h>

#include "isa/decode.h"

static const char abi_names[RVP_REGISTERS][5] = {
    "zero", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
    "a1",   "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
    "s6",   "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};

static unsigned abi_number(struct rvp_text text) {
  char name[sizeof *abi_names] = {0};
  if (rvp_text_length(text) >= sizeof name) return RVP_REGISTERS;
  for (size_t i = 0; i < rvp_text_length(text); i++) name[i] = (char)tolower((uint8_t)text.at[i]);
  if (memcmp(name, "fp", sizeof "fp") == 0) return RVP_FP;
  unsigned number = 0;
  while (number < RVP_REGISTERS && memcmp(abi_names[number], name, sizeof name) != 0) number++;
  return number;
}

bool rvp_take_register(struct rvp_text *text, uint64_t *number) {
  struct rvp_text rest = *text;
  uint64_t found;
  if (rvp_take(&rest, "x") || rvp_take(&rest, "X")) {
    rvp_take(&rest, " ");
    size_t digits = rvp_take_decimal(&rest, &found);
    if (!digits || digits > 2) return false;
  } else {
    while (rest.at < rest.end && isalnum((uint8_t)*rest.at)) rest.at++;
    found = abi_number((struct rvp_text){text->at, rest.at});
  }
  if (found >= RVP_REGISTERS) return false;
  *number = found;
  *text = rest;
  return true;
}

/* Comparisons, and conversions and moves to an integer. */
static bool float_gives_integer(uint32_t word) {
  enum { OPCODE = 0x7f, OP_FP = 0x53 };
  uint32_t funct5 = word >> 27;
  return (word & OPCODE) == OP_FP && (funct5 == 0x14 || funct5 == 0x18 || funct5 == 0x1c);
}

unsigned rvp_destination(uint32_t word, unsigned xlen) {
  if (!word || rvp_is_zcm_or_float_store(word)) return RVP_ANY_REGISTER;
  if (float_gives_integer(word)) return word >> 7 & 31;
  struct rvp_instruction instruction = rvp_decode(word, (struct rvp_isa){.xlen = xlen});
  bool is_open = instruction.class == RVP_CLASS_OTHER || instruction.class == RVP_CLASS_VECTOR ||
                 instruction.may_be_plain;
  return is_open ? RVP_ANY_REGISTER : instruction.rd;
}
