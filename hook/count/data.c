#include "count/data.h"

#include "count/tasks.h"
#include "image/variables.h"

_Static_assert(sizeof(struct rvp_site_memo) <=
                   sizeof(struct rvp_site) + RVP_FIRST_COUNTER * sizeof(uint64_t),
               "a memo takes no more room than a site");

/* A datum, and the addresses around one of its own that are its too. */
struct place {
  enum rvp_data_kind kind;
  uint64_t id, start;
  struct rvp_reach reach;
};

static uint32_t find_datum(struct rvp_data_table *table, struct place place) {
  uint32_t hash = rvp_hash(place.id, place.kind);
  RVP_EACH_CANDIDATE(index, &table->data, hash) {
    const struct rvp_datum_counts *known = rvp_table_row(&table->data, index);
    if (known->id == place.id && known->kind == place.kind) return index;
  }
  struct rvp_datum_counts *added = rvp_table_add(&table->data, hash);
  if (!added) return RVP_NO_ROOM;
  *added = (struct rvp_datum_counts){added->row, place.kind, place.id, place.start, {0}};
  return table->data.count - 1;
}

struct rvp_data_table *rvp_data_open(struct rvp_counters *counters, const struct rvp_codes *codes,
                                     struct rvp_arena *arena) {
  struct rvp_data_table *table = rvp_reserve(arena, 1, sizeof *table);
  if (!table || !counters->tasks) return NULL;
  *table =
      (struct rvp_data_table){.sites = counters->sites.rows, .counters = counters, .codes = codes};
  uint64_t limit = counters->options->max_addresses;
  rvp_table_open(&table->data, arena, limit / RVP_ADDRESSES_PER_DATUM + RVP_UNPLACED_CAUSES,
                 sizeof(struct rvp_datum_counts));
  rvp_table_open(&table->accesses, arena, limit, sizeof(struct rvp_access_counts));
  table->memos = rvp_reserve(arena, counters->sites.limit, counters->sites.stride);
  table->stacks = rvp_reserve(arena, counters->tasks->rows.limit, sizeof *table->stacks);
  if (arena->has_failed) return NULL;
  for (uint64_t cause = 0; cause < RVP_UNPLACED_CAUSES; cause++)
    (void)find_datum(table, (struct place){RVP_UNPLACED, cause, 0, {0}});
  return table;
}

struct rvp_access rvp_data_access_of(struct rvp_data_table *table, const struct rvp_code *code) {
  const struct rvp_site *site = table->counters->hart->site;
  struct rvp_site_memo *memo = rvp_data_memo(table, site);
  if (memo->is_decoded) return memo->access;
  /* A micro-operation has its own word. */
  uint32_t word = rvp_is_compressed(code->reported) ? code->word : code->reported;
  struct rvp_access access = {0};
  if (rvp_may_access(word)) {
    struct rvp_isa isa = rvp_image_place(table->codes->image, code->pc).isa;
    if (table->codes->has_zcm) isa.zcmp = isa.zcmt = true;
    access = rvp_decode_access(word, isa);
  }
  /* The run may yet show that what was read as c.fsdsp is Zcmp or Zcmt. */
  bool may_change = rvp_is_zcm_or_float_store(word) && !table->codes->has_zcm;
  memo->is_decoded = site != table->counters->no_site && !may_change;
  memo->is_inert = memo->is_decoded && !access.addressing;
  return memo->access = access;
}

void rvp_data_note_stack(struct rvp_data_table *table, uint64_t lowest, uint64_t top) {
  uint32_t task = table->counters->hart->stack->task;
  if (task == RVP_NONE) return;
  struct rvp_stack_extent *stack = &table->stacks[task];
  uint32_t thread = table->counters->hart->stack->thread;
  if ((stack->lowest == stack->top || (stack->thread != thread && stack->top != top)) &&
      !rvp_task_at(table->counters, task)->is_many)
    *stack = (struct rvp_stack_extent){top, top, thread};
  if (stack->top != top || lowest >= stack->lowest) return;
  stack->lowest = lowest;
  table->version++;
  if (task >= table->stack_count) table->stack_count = task + 1;
}

static void search_space(const struct rvp_data_table *table, const struct rvp_space *space,
                         uint64_t address, struct rvp_data_place *place) {
  for (uint32_t i = space ? space->count : 0; i-- > 0;)
    if (space->bindings[i].is_whole)
      rvp_image_data_place_in(table->codes->image, space->bindings[i].file,
                              space->bindings[i].shift, address, place);
}

/* The running process's files come first. Another process's have nothing here. */
static struct rvp_data_place find_variable(const struct rvp_data_table *table, uint64_t address) {
  struct rvp_data_place linked = rvp_image_data_place(table->codes->image, address);
  struct rvp_data_place moved = {RVP_NONE, RVP_NONE, 0, linked.reach};
  search_space(table, table->process, address, &moved);
  search_space(table, table->codes->spaces.global, address, &moved);
  const struct rvp_elf_match *match =
      linked.file == RVP_NONE ? NULL : &table->codes->matches[linked.file];
  linked.reach = moved.reach;
  return moved.variable != RVP_NONE ||
                 (table->process && match && (match->is_in_process || !match->ran))
             ? moved
             : linked;
}

/* The variable at a run-time address, or else its page. */
static struct place place_in_program(const struct rvp_data_table *table, uint64_t address) {
  struct rvp_data_place found = find_variable(table, address);
  if (found.variable != RVP_NONE)
    return (struct place){RVP_VARIABLE, found.variable, found.start, found.reach};
  uint64_t page = address - address % RVP_PAGE_SIZE;
  (void)rvp_reach_stop_at(&found.reach, address, page, RVP_PAGE_SIZE);
  return (struct place){RVP_PAGE, page, 0, found.reach};
}

/* A stack may lie inside a variable, such as a kernel's heap. Of tasks that have had the same
 * memory, the running one owns it, or else the latest to start. */
static struct place place_of(const struct rvp_data_table *table, uint64_t address) {
  struct rvp_reach reach = {UINT64_MAX, UINT64_MAX};
  uint32_t running = table->counters->hart->stack->task, owner = RVP_NONE;
  for (uint32_t task = 0; task < table->stack_count; task++) {
    const struct rvp_stack_extent *stack = &table->stacks[task];
    if (rvp_reach_stop_at(&reach, address, stack->lowest, stack->top - stack->lowest) &&
        (owner == RVP_NONE || owner != running))
      owner = task;
  }
  if (owner != RVP_NONE) return (struct place){RVP_TASK_STACK, owner, 0, reach};
  struct place place = place_in_program(table, address);
  if (reach.below < place.reach.below) place.reach.below = reach.below;
  if (reach.above < place.reach.above) place.reach.above = reach.above;
  return place;
}

/* The latest instruction's row for a datum. NULL if there is no room for it. */
static struct rvp_access_counts *find_access(struct rvp_data_table *table, uint32_t datum) {
  const struct rvp_hart_counts *hart = table->counters->hart;
  const struct rvp_counted_frame *frame = rvp_counted_top(hart);
  struct rvp_access_counts wanted = {
      .node = frame->node, .code = hart->site->code, .datum = datum, .is_cut = frame->is_cut};
  uint32_t hash = rvp_hash(rvp_pair(wanted.node, wanted.code), datum);
  RVP_EACH_CANDIDATE(index, &table->accesses, hash) {
    struct rvp_access_counts *known = rvp_table_row(&table->accesses, index);
    if (known->node == wanted.node && known->code == wanted.code && known->datum == datum &&
        known->is_cut == wanted.is_cut)
      return known;
  }
  struct rvp_access_counts *added = rvp_table_add(&table->accesses, hash);
  if (!added) return NULL;
  wanted.row = added->row;
  *added = wanted;
  return added;
}

static enum rvp_unplaced_cause cause_of(const struct rvp_access *access) {
  if (access->addressing == RVP_BY_VECTOR) return RVP_VECTOR_ACCESS;
  return access->addressing == RVP_BY_CUSTOM ? RVP_CUSTOM_INSTRUCTION : RVP_UNKNOWN_ADDRESS;
}

void rvp_data_count(struct rvp_data_table *table, const struct rvp_code *code,
                    const struct rvp_access *access, uint64_t base,
                    const struct rvp_traffic *traffic) {
  const struct rvp_hart_counts *hart = table->counters->hart;
  if (!hart->is_counting) return;
  struct rvp_site_memo *memo = rvp_data_memo(table, hart->site);
  if (rvp_data_memo_holds(table, memo, base, hart->stack->task)) {
    rvp_traffic_add(memo->traffic, traffic);
    return;
  }
  uint64_t address = rvp_code_wrap(code, base + (uint64_t)(int64_t)access->offset);
  struct place place = access->addressing == RVP_BY_REGISTER && base != RVP_UNKNOWN
                           ? place_of(table, address)
                           : (struct place){RVP_UNPLACED, cause_of(access), 0, {0}};
  uint32_t datum = find_datum(table, place);
  struct rvp_access_counts *row = find_access(table, datum);
  struct rvp_datum_counts *counts = rvp_table_row(&table->data, datum);
  rvp_traffic_add(row ? &row->traffic : &counts->overflow, traffic);
  if (!row || datum == RVP_NO_ROOM) {
    rvp_tally_add(&table->overflows, rvp_untagged(code->pc));
  } else if (memo->is_decoded && place.kind != RVP_UNPLACED && access->base &&
             !access->is_conditional && !code->instruction.micro_operations) {
    memo->lowest = address - place.reach.below;
    memo->size = place.reach.below + place.reach.above + 1;
    memo->traffic = &row->traffic;
    memo->version = table->version;
    memo->task = hart->stack->task;
  }
}
