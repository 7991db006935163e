#include "image/stripped.h"

#include "isa/decode.h"

enum { LONGEST_UNSIZED = 512 };

static bool never_falls_through(enum rvp_flow flow) {
  return flow == RVP_FLOW_JUMP || flow == RVP_FLOW_INDIRECT || flow == RVP_FLOW_RETURN ||
         flow == RVP_FLOW_TRAP_RETURN;
}

static uint64_t measure(const struct rvp_elf_code *code, uint64_t start, struct rvp_isa isa) {
  int64_t size = 0, furthest_target = 0;
  for (uint32_t word;
       size < LONGEST_UNSIZED && (word = rvp_elf_code_word(code, start + (uint64_t)size));) {
    struct rvp_instruction instruction = rvp_decode(word, isa);
    if (instruction.flow == RVP_FLOW_BRANCH && size + instruction.immediate > furthest_target)
      furthest_target = size + instruction.immediate;
    size += instruction.length;
    if (never_falls_through(instruction.flow) && size > furthest_target) break;
  }
  return size ? (uint64_t)size : 1;
}

void rvp_stripped_bound_labels(struct rvp_elf_labels *labels, const struct rvp_elf_code *code,
                               struct rvp_isa isa) {
  for (uint32_t i = 0; i < labels->count; i++) {
    struct rvp_elf_label *label = &labels->items[i];
    if (label->is_sized) continue;
    uint64_t size = measure(code, label->address, isa);
    if (size < label->end - label->address) label->end = label->address + size;
  }
}
