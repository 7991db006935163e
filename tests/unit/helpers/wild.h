/* Wild programs: random instructions, run by a small interpreter whose loads return anything. They
 * follow no calling convention, so nobody knows their true stacks. But the rules alone, the
 * shortcuts and whole blocks must all give the same profile of one, and balanced events, whether or
 * not sites are evicted. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Every choice takes a byte, while there are any, and then comes from the seed. */
struct wild_choices {
  const uint8_t *bytes;
  size_t count;
  uint64_t seed;
};

/* How much of the tracker the programs have reached, so that a test can tell that it is no empty
 * comparison. */
struct wild_reach {
  uint64_t links[8]; /* By enum rvp_transfer. */
  uint64_t runs, events, switches, programs_in_blocks, threads, evictions;
};

/* Makes one program with options of its own, runs it in each way, and fails if they differ. */
void wild_compare(struct wild_choices choices, uint32_t steps, struct wild_reach *reach);
