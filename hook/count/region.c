#include "count/region.h"

#include <stdlib.h>
#include <string.h>

#include "options/values.h"

static bool watch(struct rvp_codes *codes, struct rvp_watched_address watched,
                  struct rvp_error *error) {
  return RVP_APPEND(codes->watched, codes->watched_count, &watched) || rvp_fail_memory(error);
}

/* An edge of the region is an address, a label inside a function, or a function. */
static bool find_edge(struct rvp_codes *codes, const char *name, enum rvp_watch kind, bool *matches,
                      struct rvp_error *error) {
  uint64_t pc;
  if (strncasecmp(name, "0x", 2) == 0 && rvp_parse_count(name, &pc))
    return pc % 2 ? rvp_fail(error, "no instruction lies at the odd address %s", name)
                  : watch(codes, (struct rvp_watched_address){pc, kind}, error);
  uint32_t count = codes->watched_count;
  for (struct rvp_label_search search = {.name = name};
       rvp_image_next_inner_label(codes->image, &search, &pc);)
    if (!watch(codes, (struct rvp_watched_address){pc, kind}, error)) return false;
  return codes->watched_count > count || rvp_image_find(codes->image, name, matches, error);
}

bool rvp_region_open(struct rvp_counters *counters, struct rvp_codes *codes,
                     struct rvp_error *error) {
  const struct rvp_options *options = counters->options;
  counters->epoch = 1;
  counters->is_started = !options->start.count;
  if (options->from.unit && options->from.unit == options->to.unit &&
      options->from.count >= options->to.count)
    return rvp_fail(error, "the region is empty: 'from' must lie before 'to'");

  size_t count = codes->symbol_count;
  bool *starts = calloc(4 * count + 1, sizeof *starts);
  if (!starts) return rvp_fail_memory(error);
  bool *stops = starts + count, *only = stops + count, *followed = only + count;
  bool found = !options->history.function ||
               rvp_image_find(codes->image, options->history.function, followed, error);
  for (uint32_t i = 0; found && i < options->start.count; i++)
    found = find_edge(codes, options->start.items[i], RVP_STARTS_REGION, starts, error);
  for (uint32_t i = 0; found && i < options->stop.count; i++)
    found = find_edge(codes, options->stop.items[i], RVP_STOPS_REGION, stops, error);
  for (uint32_t i = 0; found && i < options->only.count; i++)
    found = rvp_image_find(codes->image, options->only.items[i], only, error);
  for (size_t symbol = 0; symbol < count; symbol++) {
    if (!starts[symbol] && !stops[symbol] && !only[symbol] && !followed[symbol])
      continue; /* Its page stays untouched. */
    counters->functions[symbol].starts_region = starts[symbol];
    counters->functions[symbol].stops_region = stops[symbol];
    counters->functions[symbol].is_only = only[symbol];
    counters->functions[symbol].is_followed = followed[symbol];
  }
  free(starts);
  return found;
}
