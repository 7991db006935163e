#include "export/pprof_samples.h"

#include <stdlib.h>
#include <string.h>

#include "profile/lookup.h"
#include "support/order.h"

enum { PROFILE_SAMPLE = 2, SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };

/* The locations above a sample's own. Each list comes after the one that it extends. */
struct callers {
  uint32_t parent;   /* Or RVP_NONE. */
  uint32_t location; /* The innermost, or 0 if there is none. */
  size_t size;       /* Of them all, encoded. */
};

struct sampler {
  const struct rvp_profile *profile;
  struct rvp_protobuf *out;
  struct callers *callers;
  uint32_t count;
  /* The list `encoded`, innermost first. It ends where the buffer does, so the locations that the
   * next list shares are in place already. */
  unsigned char *buffer, *buffer_end;
  uint32_t encoded;
  uint64_t size;
};

static uint32_t location_id(const struct rvp_profile *profile, const struct rvp_context *context,
                            uint32_t location) {
  return location == RVP_NONE ? rvp_pprof_function_location(profile, context->function)
                              : 1 + location;
}

static uint32_t caller_of(const struct rvp_profile *profile, const struct rvp_context *context) {
  if (context->parent != RVP_NONE)
    return location_id(profile, &profile->contexts[context->parent], context->call_site);
  return profile->hart_count < 2 ? 0 : rvp_pprof_hart_location(profile, context->hart);
}

static void add_callers(struct sampler *sampler, uint32_t parent, uint32_t location) {
  size_t size = location ? rvp_protobuf_varint_size(location) : 0;
  if (parent != RVP_NONE) size += sampler->callers[parent].size;
  sampler->callers[sampler->count++] = (struct callers){parent, location, size};
}

/* Stepping up from the later of the two lists finds where they meet. */
static void encode_callers(struct sampler *sampler, uint32_t index) {
  uint32_t before = sampler->encoded;
  for (sampler->encoded = index; index != RVP_NONE && index != before;) {
    if (before != RVP_NONE && before > index) {
      before = sampler->callers[before].parent;
      continue;
    }
    const struct callers *callers = &sampler->callers[index];
    if (callers->location)
      (void)rvp_protobuf_varint(sampler->buffer_end - callers->size, callers->location);
    index = callers->parent;
  }
}

static void add_sample(struct sampler *sampler, uint32_t callers, uint32_t location,
                       const uint64_t *cost) {
  const struct rvp_profile *profile = sampler->profile;
  size_t above = sampler->callers[callers].size, values = 0;
  size_t locations = rvp_protobuf_varint_size(location) + above;
  for (uint32_t metric = 0; metric < profile->metric_count; metric++)
    if (rvp_has_metric(profile, metric)) values += rvp_protobuf_varint_size(cost[metric]);
  size_t content = rvp_protobuf_field_size(locations) + rvp_protobuf_field_size(values);
  size_t size = rvp_protobuf_field_size(content);
  sampler->size += size;
  unsigned char *at = sampler->out ? rvp_protobuf_add_field(sampler->out, size) : NULL;
  if (!at) return;

  encode_callers(sampler, callers);
  at += rvp_protobuf_heading(at, PROFILE_SAMPLE, content);
  at += rvp_protobuf_heading(at, SAMPLE_LOCATIONS, locations);
  at += rvp_protobuf_varint(at, location);
  at = mempcpy(at, sampler->buffer_end - above, above);
  at += rvp_protobuf_heading(at, SAMPLE_VALUES, values);
  for (uint32_t metric = 0; metric < profile->metric_count; metric++)
    if (rvp_has_metric(profile, metric)) at += rvp_protobuf_varint(at, cost[metric]);
}

static void add_whole_stacks(struct sampler *sampler) {
  const struct rvp_profile *profile = sampler->profile;
  for (uint32_t index = 0; index < profile->context_count; index++) {
    const struct rvp_context *context = &profile->contexts[index];
    add_callers(sampler, context->parent, caller_of(profile, context));
    for (uint32_t i = context->first_sample; i < context->first_sample + context->sample_count; i++)
      add_sample(sampler, index, location_id(profile, context, profile->sample_locations[i]),
                 rvp_sample_cost(profile, i));
  }
}

/* Adds up the samples of the contexts whose stacks have become one. */
struct pool {
  uint32_t *first_context; /* By list of callers. */
  uint32_t *next_context;  /* By context. */
  uint32_t *row_of;        /* By location id. It is stale unless that row has the id. */
  uint32_t *ids;           /* By row. */
  uint64_t *costs;         /* By row. */
};

static void add_pooled(struct sampler *sampler, const struct pool *pool, uint32_t callers) {
  const struct rvp_profile *profile = sampler->profile;
  size_t metrics = profile->metric_count;
  uint32_t rows = 0;
  for (uint32_t at = pool->first_context[callers]; at != RVP_NONE; at = pool->next_context[at]) {
    const struct rvp_context *context = &profile->contexts[at];
    for (uint32_t i = context->first_sample; i < context->first_sample + context->sample_count;
         i++) {
      uint32_t id = location_id(profile, context, profile->sample_locations[i]);
      uint32_t *row = &pool->row_of[id];
      if (*row >= rows || pool->ids[*row] != id) {
        pool->ids[ *row = rows++] = id;
        memset(&pool->costs[*row * metrics], 0, metrics * sizeof *pool->costs);
      }
      rvp_cost_add(&pool->costs[*row * metrics], rvp_sample_cost(profile, i),
                   profile->metric_count);
    }
  }
  for (uint32_t row = 0; row < rows; row++)
    add_sample(sampler, callers, pool->ids[row], &pool->costs[row * metrics]);
}

static bool add_collapsed_stacks(struct sampler *sampler, struct rvp_collapser *collapser) {
  const struct rvp_profile *profile = sampler->profile;
  uint32_t contexts = profile->context_count, ids = rvp_pprof_hart_location(profile, 0);
  uint32_t *stack_of = rvp_indices(contexts);
  struct pool pool = {rvp_indices(contexts), rvp_indices(contexts), rvp_indices(ids),
                      rvp_indices(ids), calloc(ids, profile->metric_count * sizeof *pool.costs)};
  bool ok =
      stack_of && pool.first_context && pool.next_context && pool.row_of && pool.ids && pool.costs;
  for (uint32_t i = 0; ok && i < contexts; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    stack_of[i] = rvp_collapser_push(collapser, rvp_look_up(stack_of, context->parent),
                                     caller_of(profile, context));
    pool.first_context[i] = RVP_NONE;
    ok = !collapser->out_of_memory;
  }
  for (uint32_t i = contexts; ok && i-- > 0;) {
    pool.next_context[i] = pool.first_context[stack_of[i]];
    pool.first_context[stack_of[i]] = i;
  }
  for (uint32_t i = 0; ok && i < collapser->count; i++) {
    add_callers(sampler, collapser->stacks[i].parent, collapser->stacks[i].frame);
    add_pooled(sampler, &pool, i);
  }
  void *arrays[] = {stack_of,    pool.first_context, pool.next_context,
                    pool.row_of, pool.ids,           pool.costs};
  for (size_t i = 0; i < RVP_LENGTH(arrays); i++) free(arrays[i]);
  return ok;
}

bool rvp_pprof_samples(const struct rvp_profile *profile, enum rvp_collapse how,
                       struct rvp_protobuf *out, struct rvp_pprof_extent *extent) {
  size_t room = profile->context_count * rvp_protobuf_varint_size(UINT32_MAX);
  struct rvp_collapser collapser = {.how = how};
  struct sampler sampler = {profile, out,
                            calloc(profile->context_count + 1, sizeof *sampler.callers),
                            .buffer = malloc(room + 1), .encoded = RVP_NONE};
  bool ok = sampler.callers && sampler.buffer;
  if (ok) sampler.buffer_end = sampler.buffer + room;
  if (ok && how == RVP_COLLAPSE_NOTHING)
    add_whole_stacks(&sampler);
  else if (ok)
    ok = add_collapsed_stacks(&sampler, &collapser);
  *extent = (struct rvp_pprof_extent){sampler.size, collapser.has_collapsed};
  rvp_collapser_free(&collapser);
  free(sampler.callers);
  free(sampler.buffer);
  return ok;
}
