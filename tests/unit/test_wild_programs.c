/* The rules alone, the shortcuts and whole blocks agree. An argument gives the number of seeds. */
#include <stdlib.h>

#include "helpers/script.h"
#include "helpers/wild.h"
#include "stack/calls.h"

static uint64_t seeds = 600;

static void every_way_gives_one_profile_and_balanced_events(void **state) {
  (void)state;
  struct wild_reach reach = {0};
  for (uint64_t seed = 1; seed <= seeds; seed++)
    wild_compare((struct wild_choices){.seed = seed}, 4000, &reach);
  for (size_t transfer = RVP_TRANSFER_STAY; transfer <= RVP_TRANSFER_REENTRY; transfer++)
    assert_true(reach.links[transfer] > seeds / 20);
  assert_true(reach.programs_in_blocks > seeds / 3 && reach.runs > 20 * seeds);
  assert_in_range(reach.events, 100 * seeds + 1, UINT64_MAX);
  assert_in_range(reach.evictions, 5 * seeds + 1, UINT64_MAX);
  assert_in_range(reach.threads, seeds + 1, UINT64_MAX);
  assert_in_range(reach.switches, seeds + 1, UINT64_MAX);
}

int main(int argc, char **argv) {
  if (argc > 1) seeds = strtoull(argv[1], NULL, 10);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_way_gives_one_profile_and_balanced_events)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
