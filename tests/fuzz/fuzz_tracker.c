/* The input makes every choice of a wild program: its instructions, options, loads and traps. */
#include "helpers/wild.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct wild_reach reach = {0};
  wild_compare((struct wild_choices){data, size, .seed = 1}, 1500, &reach);
  return 0;
}
