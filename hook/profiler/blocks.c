/* The public API for whole blocks. */
#include "track/blocks.h"

#include <string.h>

#include "isa/access.h"
#include "profiler/handle.h"
#include "profiler/profiler.h"
#include "track/tracker.h"

_Static_assert(RVP_BLOCK_PADDING - RVP_RUN_BYTES >= 0, "runs are compared whole");

enum rvprof_status rvp_profiler_retire_block(rvprof *profiler, struct rvprof_block *block) {
  return rvp_retire_block(&profiler->tracker, block);
}

enum rvprof_status rvprof_retire_block(rvprof *profiler, const struct rvprof_block *block) {
  if (!profiler) return RVPROF_FAILED;
  struct rvp_tracker *tracker = &profiler->tracker;
  if (!profiler->image) return rvp_tracker_refuse(tracker, "the profiler is not open");
  if (block->size < offsetof(struct rvprof_block, operand))
    return rvp_tracker_refuse(tracker, "a block's size is not set");
  if (block->length > RVPROF_LONGEST_BLOCK || block->length % 2 || !block->code ||
      (block->xlen != 32 && block->xlen != 64))
    return rvp_tracker_refuse(
        tracker, "a block needs its code, an even length up to 4096, and an xlen of 32 or 64");
  uint8_t padded[RVPROF_LONGEST_BLOCK + RVP_BLOCK_PADDING];
  memcpy(padded, block->code, block->length);
  memset(padded + block->length, 0, RVP_BLOCK_PADDING);
  struct rvprof_block copy = {0};
  memcpy(&copy, block, block->size < sizeof copy ? block->size : sizeof copy);
  copy.code = padded;
  return rvp_retire_block(tracker, &copy);
}

const uint64_t rvp_unknown_sp = RVP_UNKNOWN;

static bool is_plain_jump(const struct rvp_instruction *instruction) {
  return instruction->flow == RVP_FLOW_BRANCH ||
         (instruction->class == RVP_CLASS_JUMP && instruction->base != RVP_BASE_MEMORY);
}

bool rvp_needs_registers(uint32_t word, unsigned xlen) {
  struct rvp_instruction instruction = rvp_decode(word, (struct rvp_isa){.xlen = xlen});
  bool is_plain = (instruction.flow == RVP_FLOW_NEXT || is_plain_jump(&instruction)) &&
                  !rvp_is_zcm_or_float_store(word) &&
                  (!rvp_has_side_effect(&instruction) || instruction.effect == RVP_EFFECT_PAIR);
  return !is_plain || (instruction.rd == RVP_SP && !rvp_steps_sp_by_constant(&instruction));
}

bool rvp_ends_block(uint32_t word, unsigned xlen) {
  return rvp_decode(word, (struct rvp_isa){.xlen = xlen}).flow != RVP_FLOW_NEXT ||
         rvp_needs_registers(word, xlen);
}

bool rvp_profiler_counts_data(const rvprof *profiler) { return profiler->options.data; }

bool rvp_may_load_or_store(uint32_t word) { return rvp_may_access(word); }

unsigned rvp_overwritten_base(uint32_t word, unsigned xlen) {
  struct rvp_isa isa = {.xlen = xlen};
  struct rvp_access access = rvp_decode_access(word, isa);
  if (access.addressing != RVP_BY_REGISTER) return 0;
  struct rvp_instruction instruction = rvp_decode(word, isa);
  return rvp_may_overwrite(&instruction, access.base) ? access.base : 0;
}

void rvp_profiler_mark_kernel_calls(const rvprof *profiler, bool by_offset[RVP_PAGE_SIZE]) {
  const struct rvp_codes *codes = &profiler->tracker.codes;
  for (uint32_t symbol = 0; symbol < codes->symbol_count; symbol++) {
    uint64_t pc;
    for (uint32_t mapping = 0; codes->facts[symbol].kernel_call &&
                               rvp_image_next_entry(profiler->image, symbol, &mapping, &pc);)
      by_offset[pc % RVP_PAGE_SIZE] = true;
  }
}
