/* Copies what --data has counted, and names it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "count/data.h"
#include "count/tasks.h"
#include "image/demangle.h"
#include "image/variables.h"
#include "profiler/snapshot.h"
#include "profiler/task_names.h"

struct data_copier {
  struct rvp_symbolizer *symbolizer;
  const struct rvp_data_table *table;
  struct rvp_profile *profile;
  struct rvp_task_names tasks;
  uint32_t *namesakes; /* For each variable. */
};

/* Two files of one name may each have a static variable of one name. */
static bool rank_namesakes(struct data_copier *copier) {
  const struct rvp_image *image = copier->symbolizer->image;
  uint32_t count = rvp_image_variable_count(image);
  struct rvp_map seen = {0};
  bool ok = (copier->namesakes = calloc((size_t)count + 1, sizeof *copier->namesakes));
  for (uint32_t i = 0; ok && i < count; i++) {
    const struct rvp_variable *variable = rvp_image_variable_at(image, i);
    uint32_t *rank =
        rvp_map_slot(&seen, rvp_hash_text(variable->name), rvp_hash_text(variable->file));
    if (rank) copier->namesakes[i] = *rank = *rank == RVP_NONE ? 0 : *rank + 1;
    ok = rank;
  }
  rvp_map_free(&seen);
  return ok;
}

/* Fills in what depends on the kind, and gives the name. The caller frees it. */
static char *describe(const struct data_copier *copier, const struct rvp_datum_counts *counts,
                      struct rvp_datum *datum) {
  static const char *const causes[] = {[RVP_UNKNOWN_ADDRESS] = "unknown address",
                                       [RVP_VECTOR_ACCESS] = "vector",
                                       [RVP_CUSTOM_INSTRUCTION] = "custom instructions",
                                       [RVP_NO_ROOM] = "no room"};
  char *name = NULL;
  int length;
  if (counts->kind == RVP_VARIABLE) {
    const struct rvp_variable *variable =
        rvp_image_variable_at(copier->symbolizer->image, (uint32_t)counts->id);
    datum->symbol = variable->name;
    datum->file = variable->file;
    datum->section = variable->section;
    datum->namesake = copier->namesakes[counts->id];
    datum->address = counts->start;
    datum->size = variable->size;
    return rvp_demangle(variable->name);
  }
  if (counts->kind == RVP_TASK_STACK) {
    const struct rvp_stack_extent *stack = &copier->table->stacks[counts->id];
    datum->address = stack->lowest;
    datum->size = stack->top - stack->lowest;
    length = asprintf(&name, "[stack %s]", copier->tasks.items[counts->id].text);
  } else if (counts->kind == RVP_PAGE) {
    datum->address = counts->id;
    datum->size = RVP_PAGE_SIZE;
    length = asprintf(&name, "[page 0x%" PRIx64 "]", counts->id);
  } else {
    length = asprintf(&name, "[%s]", causes[counts->id]);
  }
  return length < 0 ? NULL : name;
}

static bool add_access(struct rvp_profile *profile, struct rvp_data_access access) {
  if (!profile->has_cycles) access.traffic.cycles = 0;
  return rvp_traffic_is_empty(&access.traffic) ||
         RVP_APPEND(profile->accesses, profile->access_count, &access);
}

static bool add_datum(const struct data_copier *copier, uint32_t index) {
  struct rvp_profile *profile = copier->profile;
  const struct rvp_datum_counts *counts = rvp_table_row(&copier->table->data, index);
  struct rvp_datum datum = {.kind = rvp_data_kind_names[counts->kind],
                            .symbol = "",
                            .file = "",
                            .section = "",
                            .address = RVP_NO_ADDRESS};
  char *name = describe(copier, counts, &datum);
  bool ok = (datum.name = name);
  const char **texts[] = {&datum.name, &datum.kind, &datum.symbol, &datum.file, &datum.section};
  for (size_t i = 0; ok && i < RVP_LENGTH(texts); i++)
    ok = (*texts[i] = rvp_profile_text(profile, *texts[i]));
  free(name);
  return ok && RVP_APPEND(profile->data, profile->datum_count, &datum) &&
         add_access(profile, (struct rvp_data_access){RVP_NONE, RVP_NONE, index, counts->overflow});
}

static bool add_accesses(const struct data_copier *copier,
                         const struct rvp_node_contexts *contexts) {
  const struct rvp_table *accesses = &copier->table->accesses;
  for (uint32_t i = 0; i < accesses->count; i++) {
    const struct rvp_access_counts *counts = rvp_table_row(accesses, i);
    uint32_t function = rvp_node_at(copier->table->counters, counts->node)->function;
    struct rvp_data_access access = {
        rvp_symbolized_location(copier->symbolizer, counts->code, function),
        counts->is_cut ? contexts[counts->node].truncated : contexts[counts->node].own,
        counts->datum, counts->traffic};
    if (!add_access(copier->profile, access)) return false;
  }
  return true;
}

static bool warn(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  const struct rvp_tally *overflows = &tracker->inspection.data->overflows;
  if (overflows->count &&
      !rvp_profile_warn(profile,
                        (struct rvp_doubt){"data-full", overflows->count, overflows->first_pc},
                        "%" PRIu64 " loads and stores found no room, and lack their "
                        "function or their place; raise --max-addresses from %" PRIu64,
                        overflows->count, tracker->options->max_addresses))
    return false;
  return tracker->rules.has_sp || !profile->datum_count ||
         rvp_profile_warn(profile, rvp_doubt_of("data-no-registers", 1),
                          "--data needs the input's register writes, and there were none to sp, so "
                          "few loads and stores have a place");
}

bool rvp_snapshot_data(struct rvp_symbolizer *symbolizer,
                       const struct rvp_node_contexts *contexts) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  struct data_copier copier = {symbolizer, tracker->inspection.data,
                               .profile = symbolizer->profile};
  copier.profile->has_data = true;
  bool ok = rvp_task_names_find(&copier.tasks, tracker, tracker->counters.tasks->rows.count) &&
            rank_namesakes(&copier);
  for (uint32_t i = 0; ok && i < copier.table->data.count; i++) ok = add_datum(&copier, i);
  rvp_task_names_free(&copier.tasks);
  free(copier.namesakes);
  return ok && add_accesses(&copier, contexts) && rvp_data_refigure(copier.profile) &&
         warn(tracker, copier.profile);
}
