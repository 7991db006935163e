/* Turns the counts of one ELF's instructions into those of lines, functions and branches. */
#include <stdlib.h>
#include <string.h>

#include "cli/coverage_sum.h"
#include "image/origin.h"
#include "isa/decode.h"

/* What the statements of one copy, or of one symbol, have shown. */
struct sighting {
  const struct rvp_statement *opening; /* The one with the lowest line, or NULL. */
  uint64_t opening_count;
  bool has_run;
  uint64_t loops; /* Of a symbol: how often its own code jumped to its entry. */
};

/* A line's count is the highest among its statements in one copy. Copies of one source function
 * add up. Within a symbol, a line that several source functions claim has the highest of those
 * sums, since some of its statements were taken for another's. Symbols add up. */
enum level { IN_COPY, IN_SOURCE_FUNCTION, IN_SYMBOL, LEVELS };

struct counter {
  struct rvp_coverage *coverage;
  const struct rvp_counted_elf *elf;
  const struct rvp_listing *listing;
  struct sighting *copies, *symbols;
  struct rvp_map files; /* By the address of the listing's path. */
  struct rvp_map levels[LEVELS];
  uint64_t *tallies;
  uint32_t tally_count;
  bool failed; /* Memory ran out. */
};

/* RVP_NONE if the file is not wanted. */
static uint32_t file_of(struct counter *counter, const char *path) {
  uint32_t *slot = rvp_map_slot(&counter->files, (uintptr_t)path, 0);
  if (slot && *slot == RVP_NONE) *slot = rvp_coverage_file(counter->coverage, path);
  counter->failed |= !slot || *slot == RVP_NONE;
  return !counter->failed && counter->coverage->files[*slot].is_wanted ? *slot : RVP_NONE;
}

static struct rvp_coverage_item *line_at(struct counter *counter, uint32_t file, uint32_t line) {
  struct rvp_coverage_item *item = rvp_coverage_item(
      counter->coverage, RVP_OF_LINES, file, line, (struct rvp_coverage_item){file, .line = line});
  counter->failed |= !item;
  return item;
}

static uint32_t tally_of(struct counter *counter, enum level level, uint64_t owner, uint64_t line) {
  uint32_t *slot = rvp_map_slot(&counter->levels[level], owner, line);
  if (slot && *slot == RVP_NONE && RVP_APPEND(counter->tallies, counter->tally_count, NULL))
    *slot = counter->tally_count - 1;
  counter->failed |= !slot || *slot == RVP_NONE;
  return counter->failed ? RVP_NONE : *slot;
}

/* Gives how far it rose. */
static uint64_t raise_to(uint64_t *tally, uint64_t count) {
  uint64_t rise = count > *tally ? count - *tally : 0;
  *tally += rise;
  return rise;
}

static void count_line(struct counter *counter, const struct rvp_statement *statement,
                       uint64_t count) {
  uint32_t file = file_of(counter, statement->file);
  struct rvp_coverage_item *line =
      file == RVP_NONE ? NULL : line_at(counter, file, statement->line);
  if (!line || !count) return;
  uint32_t symbol = counter->listing->instructions[statement->instruction].symbol;
  uint32_t declared =
      statement->copy == RVP_NONE ? 0 : counter->listing->copies[statement->copy].line;
  uint64_t place = rvp_pair(file, statement->line);
  uint32_t in_copy = tally_of(counter, IN_COPY, rvp_pair(symbol, statement->copy), place),
           in_source = tally_of(counter, IN_SOURCE_FUNCTION, rvp_pair(symbol, declared), place),
           in_symbol = tally_of(counter, IN_SYMBOL, symbol, place);
  if (counter->failed) return;
  uint64_t *tallies = counter->tallies;
  tallies[in_source] += raise_to(&tallies[in_copy], count);
  line->count += raise_to(&tallies[in_symbol], tallies[in_source]);
}

static void sight(struct sighting *sighting, const struct rvp_statement *statement,
                  uint64_t count) {
  sighting->has_run |= count > 0;
  if (!sighting->opening || statement->line < sighting->opening->line) {
    sighting->opening = statement;
    sighting->opening_count = 0;
  }
  if (statement->line == sighting->opening->line) (void)raise_to(&sighting->opening_count, count);
}

static void count_statements(struct counter *counter) {
  const struct rvp_listing *listing = counter->listing;
  for (uint32_t i = 0; i < listing->statement_count; i++) {
    const struct rvp_statement *statement = &listing->statements[i];
    uint64_t count = counter->elf->counts[statement->instruction].executed;
    count_line(counter, statement, count);
    if (statement->copy != RVP_NONE) sight(&counter->copies[statement->copy], statement, count);
    /* A symbol's opening is its first statement, as a macro's lines may lie anywhere. */
    struct sighting *symbol =
        &counter->symbols[listing->instructions[statement->instruction].symbol];
    symbol->has_run |= count > 0;
    if (!symbol->opening || statement->instruction < symbol->opening->instruction)
      symbol->opening = statement;
  }
}

static bool is_mangled(const char *symbol) { return strncmp(symbol, "_Z", 2) == 0; }

/* Copies may go by several symbols, and the choice must not depend on their order. */
static bool is_better_name(const char *name, const char *known) {
  return is_mangled(name) != is_mangled(known) ? is_mangled(name) : strcmp(name, known) < 0;
}

static void count_function(struct counter *counter, const struct rvp_copy *copy, uint64_t calls,
                           bool has_run) {
  uint32_t file = file_of(counter, copy->file);
  if (file == RVP_NONE) return;
  const char *name = rvp_coverage_text(counter->coverage, copy->symbol);
  struct rvp_coverage_item blank = {file, copy->line, .name = name,
                                    .is_closure = strstr(copy->name, "operator()") ||
                                                  strstr(copy->name, "{closure")};
  struct rvp_coverage_item *function =
      name ? rvp_coverage_item(counter->coverage, RVP_OF_FUNCTIONS, rvp_pair(file, copy->line),
                               rvp_hash_text(copy->name), blank)
           : NULL;
  counter->failed |= !function;
  if (!function) return;
  function->count += calls;
  function->has_run |= has_run;
  if (is_better_name(name, function->name)) function->name = name;
}

/* As in gcov, the line that declares a function counts its calls. An inlined copy has no entry, so
 * its first line stands in. */
static void count_inlined_copies(struct counter *counter) {
  for (uint32_t i = 0; i < counter->listing->copy_count; i++) {
    const struct rvp_copy *copy = &counter->listing->copies[i];
    const struct sighting *seen = &counter->copies[i];
    if (copy->parent == RVP_NONE || !copy->line || !*copy->file || !*copy->symbol) continue;
    if (seen->opening) {
      uint64_t calls = seen->opening_count ? seen->opening_count : seen->has_run;
      count_function(counter, copy, calls, seen->has_run);
      count_line(counter,
                 &(struct rvp_statement){seen->opening->instruction, i, copy->line, copy->file},
                 calls);
    } else if (rvp_map_get(&counter->coverage->indexes[RVP_OF_LINES], file_of(counter, copy->file),
                           copy->line) != RVP_NONE) {
      count_function(counter, copy, 0, false);
    }
  }
}

static void note_lineless(struct counter *counter, const char *name) {
  struct rvp_coverage *coverage = counter->coverage;
  if (rvp_origin_of(name, "") != RVP_ORIGIN_USER || coverage->lineless_count++) return;
  coverage->first_lineless = rvp_coverage_text(coverage, name);
  counter->failed |= !coverage->first_lineless;
}

static void count_symbol(struct counter *counter, uint32_t entry) {
  const struct rvp_listed_instruction *listed = &counter->listing->instructions[entry];
  const char *name = rvp_image_symbol(counter->elf->image, listed->symbol)->name;
  const struct sighting *seen = &counter->symbols[listed->symbol];
  if (!seen->opening) {
    note_lineless(counter, name);
    return;
  }
  uint32_t own = rvp_outermost_copy(counter->listing, listed->copy);
  struct rvp_copy copy = {name, name, seen->opening->file, .line = seen->opening->line};
  const struct rvp_copy *declared = own == RVP_NONE ? NULL : &counter->listing->copies[own];
  /* Assembly has no declaration, and GCC may give that of a prototype in a system header. */
  if (declared && declared->line && strcmp(declared->file, copy.file) == 0) copy = *declared;
  if (!*copy.symbol || (is_mangled(name) && !strchr(name, '.'))) copy.symbol = name;
  uint64_t entries = counter->elf->counts[entry].executed;
  /* GCC splits NAME.part.N off a function, whose other half has counted the call. */
  uint64_t calls = strstr(name, ".part.") || entries < seen->loops ? 0 : entries - seen->loops;
  count_function(counter, &copy, calls, seen->has_run);
  count_line(counter, &(struct rvp_statement){entry, own, copy.line, copy.file}, calls);
}

static void count_symbols(struct counter *counter) {
  const struct rvp_counted_elf *elf = counter->elf;
  for (uint32_t i = 0; i < counter->listing->instruction_count; i++) {
    const struct rvp_listed_instruction *listed = &counter->listing->instructions[i];
    uint64_t target;
    if (!elf->counts[i].executed || !rvp_listing_target(counter->listing, i, elf->isa, &target) ||
        target != rvp_image_symbol(elf->image, listed->symbol)->address)
      continue;
    enum rvp_flow flow = rvp_decode(listed->word, elf->isa).flow;
    if (flow != RVP_FLOW_CALL)
      counter->symbols[listed->symbol].loops +=
          flow == RVP_FLOW_BRANCH ? elf->counts[i].taken : elf->counts[i].executed;
  }
  for (uint32_t i = 0; i < counter->listing->instruction_count; i++) {
    const struct rvp_listed_instruction *listed = &counter->listing->instructions[i];
    if (listed->address == rvp_image_symbol(elf->image, listed->symbol)->address)
      count_symbol(counter, i);
  }
}

static uint64_t mix(uint64_t hash, uint64_t value) {
  const uint64_t fnv_prime = 0x100000001b3;
  return ((hash ^ hash >> 32) ^ value) * fnv_prime;
}

/* Two builds of a function have the same branches if these have the same lines and conditions, in
 * one order. Otherwise one's taken may be the other's not taken, so they are kept apart. */
static uint64_t describe_host(const struct counter *counter, uint32_t first, uint32_t end,
                              const char *name) {
  uint64_t hash = rvp_hash_text(name);
  for (uint32_t i = first; i < end; i++) {
    const struct rvp_listed_instruction *listed = &counter->listing->instructions[i];
    struct rvp_instruction decoded = rvp_decode(listed->word, counter->elf->isa);
    if (decoded.flow == RVP_FLOW_BRANCH)
      hash = mix(hash, rvp_pair(listed->line, decoded.condition * 2U + (decoded.immediate < 0)));
  }
  return hash;
}

static void count_branch(struct counter *counter, struct rvp_coverage_item blank,
                         const struct rvp_instruction_count *count) {
  struct rvp_coverage_item *branch = rvp_coverage_item(
      counter->coverage, RVP_OF_BRANCHES, blank.host, rvp_pair(blank.file, blank.position), blank);
  counter->failed |= !branch;
  if (!branch) return;
  branch->count += count->executed;
  branch->taken += count->taken;
  branch->lacks_outcomes |= count->lacks_outcomes;
}

/* The instructions from `first` to `end` are of one symbol. */
static void count_branches(struct counter *counter, uint32_t first, uint32_t end) {
  const struct rvp_listed_instruction *all = counter->listing->instructions;
  const struct rvp_statement *opening = counter->symbols[all[first].symbol].opening;
  if (!opening) return;
  const char *name = rvp_image_symbol(counter->elf->image, all[first].symbol)->name;
  struct rvp_coverage_item blank = {.name = rvp_coverage_text(counter->coverage, name),
                                    .host = describe_host(counter, first, end, name)};
  counter->failed |= !blank.name;
  struct rvp_statement at = *opening;
  for (uint32_t i = first; i < end; i++) {
    /* Code that several lines share has line 0. It goes with what precedes it. */
    if (all[i].line && *all[i].file)
      at = (struct rvp_statement){i, all[i].copy, all[i].line, all[i].file};
    if (rvp_decode(all[i].word, counter->elf->isa).flow != RVP_FLOW_BRANCH) continue;
    blank.position++;
    blank.file = file_of(counter, at.file);
    blank.line = at.line;
    if (blank.file == RVP_NONE) continue;
    count_branch(counter, blank, &counter->elf->counts[i]);
    /* A line whose branch ran has run, although no statement may say so. */
    struct rvp_coverage_item *line = line_at(counter, blank.file, blank.line);
    uint32_t tally = tally_of(counter, IN_SYMBOL, all[i].symbol, rvp_pair(blank.file, blank.line));
    if (counter->failed || counter->tallies[tally]) continue;
    line->count += raise_to(&counter->tallies[tally], counter->elf->counts[i].executed);
  }
}

bool rvp_coverage_add(const struct rvp_counted_elf *elf, void *context, struct rvp_error *error) {
  const struct rvp_listing *listing = &elf->listing;
  struct counter counter = {
      context, elf, listing, calloc((size_t)listing->copy_count + 1, sizeof(struct sighting)),
      .symbols = calloc((size_t)rvp_image_symbol_count(elf->image) + 1, sizeof(struct sighting))};
  counter.coverage->lacks_branches |= !elf->profile->has_branches;
  counter.failed = !counter.copies || !counter.symbols;
  if (!counter.failed) {
    count_statements(&counter);
    count_symbols(&counter);
    count_inlined_copies(&counter);
    for (uint32_t first = 0, end = 0; first < listing->instruction_count; first = end) {
      while (end < listing->instruction_count &&
             listing->instructions[end].symbol == listing->instructions[first].symbol)
        end++;
      count_branches(&counter, first, end);
    }
  }
  for (enum level level = 0; level < LEVELS; level++) rvp_map_free(&counter.levels[level]);
  rvp_map_free(&counter.files);
  free(counter.tallies);
  free(counter.copies);
  free(counter.symbols);
  return !counter.failed || rvp_fail_memory(error);
}
