/* Python's pstats: one marshalled dict, in which a "second" is one unit of the chosen metric. */
#include <stdlib.h>
#include <string.h>

#include "export/export.h"
#include "profile/edges.h"
#include "support/order.h"

/* flameprof and snakeviz need one root above all others. */
static const char root_name[] = "[all]";

struct figures {
  uint64_t calls, primitive_calls, self, total;
};

struct writer {
  const struct rvp_profile *profile;
  FILE *stream;
  uint32_t metric;
  struct rvp_edges edges;
  uint32_t *key_lines; /* Each function's line, raised until no namesake shares it. */
};

static void write_little_endian(FILE *stream, uint64_t value, unsigned size) {
  for (unsigned i = 0; i < size; i++) (void)fputc((int)(value >> 8 * i & 0xff), stream);
}

static void write_tagged(FILE *stream, char tag, uint64_t value) {
  (void)fputc(tag, stream);
  write_little_endian(stream, value, 4);
}

static void write_integer(FILE *stream, uint64_t value) {
  enum { DIGIT_BITS = 15, DIGIT_MASK = (1 << DIGIT_BITS) - 1 };
  unsigned digits = 0;
  for (uint64_t rest = value; rest; rest >>= DIGIT_BITS) digits++;
  write_tagged(stream, 'l', digits);
  for (; value; value >>= DIGIT_BITS) write_little_endian(stream, value & DIGIT_MASK, 2);
}

static void write_seconds(FILE *stream, uint64_t cost) {
  double seconds = (double)cost;
  uint64_t bits;
  memcpy(&bits, &seconds, sizeof bits);
  (void)fputc('g', stream);
  write_little_endian(stream, bits, sizeof bits);
}

static void write_text(FILE *stream, const char *text) {
  write_tagged(stream, 'u', strlen(text));
  (void)fputs(text, stream);
}

/* RVP_NONE is the root. pstats prints the bare name for file "~". */
static void write_key(const struct writer *writer, uint32_t index) {
  const struct rvp_function *function =
      index == RVP_NONE ? NULL : &writer->profile->functions[index];
  write_tagged(writer->stream, '(', 3);
  write_text(writer->stream, function && *function->file ? function->file : "~");
  write_integer(writer->stream, function ? writer->key_lines[index] : 0);
  write_text(writer->stream, function ? function->name : root_name);
}

/* Leaves the dict of callers open. */
static void begin_entry(const struct writer *writer, uint32_t function, struct figures figures) {
  write_key(writer, function);
  write_tagged(writer->stream, '(', 5);
  write_integer(writer->stream, figures.primitive_calls);
  write_integer(writer->stream, figures.calls);
  write_seconds(writer->stream, figures.self);
  write_seconds(writer->stream, figures.total);
  (void)fputc('{', writer->stream);
}

/* Here the two counts come the other way round. */
static void write_caller(const struct writer *writer, uint32_t caller, struct figures figures) {
  write_key(writer, caller);
  write_tagged(writer->stream, '(', 4);
  write_integer(writer->stream, figures.calls);
  write_integer(writer->stream, figures.primitive_calls);
  write_seconds(writer->stream, figures.self);
  write_seconds(writer->stream, figures.total);
}

/* What the tree does not show of a function, where it was cut, stands under the root. */
static void write_function(const struct writer *writer, uint32_t index) {
  const struct rvp_function *function = &writer->profile->functions[index];
  const struct rvp_neighbours *of = &writer->edges.of[index];
  uint32_t metric = writer->metric;
  bool real = function->kind == RVP_OUT_OF_LINE;
  struct figures own = {function->calls, function->primitive_calls,
                        real ? function->self[metric] : 0, function->total[metric]};
  begin_entry(writer, index, own);
  bool reached = false;
  for (uint32_t i = 0; i < of->caller_count; i++) {
    const struct rvp_edge *edge = of->callers[i];
    write_caller(writer, edge->caller,
                 (struct figures){edge->calls, edge->primitive_calls, real ? edge->self[metric] : 0,
                                  edge->total[metric]});
    reached |= edge->total[metric] != 0;
  }
  const struct rvp_edge *root = of->as_root;
  if (root)
    write_caller(writer, RVP_NONE,
                 (struct figures){root->calls, root->primitive_calls, real ? root->self[metric] : 0,
                                  root->total[metric]});
  else if (!reached && own.total)
    write_caller(writer, RVP_NONE,
                 (struct figures){own.calls, own.primitive_calls, own.self, own.self});
  (void)fputc('0', writer->stream);
}

static int by_line(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_profile *profile = context;
  return rvp_compare(profile->functions[a].line, profile->functions[b].line);
}

/* Two entries under one key would be read as one, and a cost lost. */
static bool choose_key_lines(struct writer *writer) {
  const struct rvp_profile *profile = writer->profile;
  struct rvp_map last_lines = {0};
  uint32_t *order = rvp_order(profile->function_count, by_line, profile);
  writer->key_lines = rvp_indices(profile->function_count);
  bool ok = order && writer->key_lines;
  for (uint32_t i = 0; ok && i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[order[i]];
    if (function->kind == RVP_INLINED) continue;
    uint32_t *last =
        rvp_map_slot(&last_lines, (uintptr_t)function->name, (uintptr_t)function->file);
    ok = last;
    if (!last) break;
    *last = *last == RVP_NONE || *last < function->line ? function->line : *last + 1;
    writer->key_lines[order[i]] = *last;
  }
  rvp_map_free(&last_lines);
  free(order);
  return ok;
}

bool rvp_export_pstats(const struct rvp_profile *profile, const struct rvp_export_options *options,
                       FILE *stream, struct rvp_error *error) {
  struct writer writer = {profile, stream, .metric = options->metric};
  bool ok = rvp_edges_build(&writer.edges, profile) && choose_key_lines(&writer);
  if (ok) {
    (void)fputc('{', stream);
    begin_entry(&writer, RVP_NONE, (struct figures){.total = profile->totals[options->metric]});
    (void)fputc('0', stream);
    for (uint32_t i = 0; i < profile->function_count; i++)
      if (profile->functions[i].kind != RVP_INLINED) write_function(&writer, i);
    (void)fputc('0', stream);
  }
  free(writer.key_lines);
  rvp_edges_free(&writer.edges);
  return ok || rvp_fail_memory(error);
}
