/* Counting whole blocks. A block that is new goes instruction by instruction, as records, and is
 * remembered as one or more runs. The next time, each run costs one addition. */
#pragma once
#include "track/state.h"

/* Straight code in one node, with at most one step of sp, that needs nothing but counting. */
enum { RVP_RUN_BYTES = 16 };

struct rvp_run {
  uint64_t bytes[2], masks[2]; /* Its code, since an address may come to hold other code. */
  uint64_t count;              /* Times that it ran, and that its sites have yet to be given. */
  uint64_t sp_mask;
  struct rvp_site *last;
  uint32_t first; /* A site. */
  int16_t sp_step;
  uint8_t length, instructions;
};

/* As rvprof_retire_block, for a block of a valid size whose code can be read for RVP_RUN_BYTES past
 * its end. It may change the block's pc, length and code. */
enum rvprof_status rvp_retire_block(struct rvp_tracker *tracker, struct rvprof_block *block);

/* The instruction that these bytes begin with. Its length goes to `*length`. */
uint32_t rvp_word_of_bytes(const uint8_t *bytes, uint32_t *length);

/* A value as the block's registers hold it. */
static inline uint64_t rvp_block_wrap(const struct rvprof_block *block, uint64_t value) {
  return block->xlen == 32 ? (uint32_t)value : value;
}

/* What rs1 held before the block's last instruction ran. The block must have registers. */
uint64_t rvp_operand_of_last(const struct rvprof_block *block, const struct rvp_instruction *last);

/* Makes row 0 of the runs, that of every site without one, match nothing. */
void rvp_blocks_open(struct rvp_tracker *tracker);

/* Gives every run's count to its sites. */
void rvp_blocks_settle(struct rvp_tracker *tracker);
