#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "helpers/script.h"
#include "helpers/wild_machine.h"
#include "image/layout.h"
#include "profile/history.h"
#include "profile/json.h"
#include "profiler/handle.h"
#include "track/shortcuts.h"

enum way { BY_RULES, BY_SHORTCUTS, BY_EVICTED_SHORTCUTS, BY_BLOCKS, BY_EVICTED_BLOCKS, WAYS };
static const char *const way_names[WAYS] = {"by rules", "by shortcuts", "by evicted shortcuts",
                                            "by blocks", "by evicted blocks"};
enum { RING = 20000, SHORT_RING = 50, LONGEST_BLOCK = 12 };

/* Replays the events onto a stack for each task. */
struct listener {
  uint64_t heard, digest, switches;
  struct open_frame {
    uint32_t stack, task, function;
  } *open; /* All tasks' frames, in the order of their opening. */
  uint32_t open_count;
};

static void hear(struct listener *listener, const struct rvp_event *event) {
  struct open_frame frame = {event->lane.stack, event->lane.task, event->function};
  listener->digest = listener->digest * 31 +
                     rvp_hash(event->moment * 16 + event->kind,
                              rvp_pair(frame.stack * 256 + event->lane.hart, frame.function));
  listener->switches += event->kind == RVP_EVENT_SWITCH;
  if (rvp_event_opens(event->kind)) {
    assert_true(RVP_APPEND(listener->open, listener->open_count, &frame));
    return;
  }
  uint32_t above = listener->open_count;
  while (above && listener->open[above - 1].stack != frame.stack) above--;
  if (!above) {
    fail_msg("an event in a lane with no open frame");
    return;
  }
  assert_memory_equal(&listener->open[above - 1], &frame, sizeof frame);
  if (event->kind == RVP_EVENT_SWITCH) return;
  memmove(&listener->open[above - 1], &listener->open[above],
          (listener->open_count-- - above) * sizeof frame);
}

static void catch_up(struct listener *listener, const struct rvp_ring *ring) {
  if (ring->end - ring->first != RING) return;
  assert_in_range(rvp_ring_count(ring) - listener->heard, 0, RING);
  for (; listener->heard < rvp_ring_count(ring); listener->heard++)
    hear(listener, rvp_ring_at(ring, listener->heard));
}

/* What is still open must be just what the stacks hold inside the region. */
static void assert_balance(const struct listener *listener, const struct rvp_tracker *tracker) {
  const struct rvp_rules *rules = &tracker->rules;
  uint32_t frames = 0;
  for (uint32_t i = 0; i < rules->stack_count; i++)
    for (uint32_t index = 0; index < rules->stacks[i].depth && index < rules->max_depth; index++)
      frames += rules->stacks[i].is_shown && tracker->counters.stacks[i].frames[index].is_inside;
  assert_int_equal(listener->open_count, frames);
}

static void choose_options(struct wild_machine *machine, char *text, size_t size) {
  static const char *const options[] = {"tail-calls=replace",
                                        "traps=nested",
                                        "max-depth=3",
                                        "max-contexts=40",
                                        "max-addresses=150",
                                        "max-tasks=2",
                                        "only=f2",
                                        "start=f3 stop=f4",
                                        "from=700i",
                                        "to=2500",
                                        "max-instructions=3000",
                                        "counters=events",
                                        "max-harts=1",
                                        "history=slowest:f1",
                                        "data=1"};
  size_t length = 0;
  *text = '\0';
  for (size_t i = 0; i < RVP_LENGTH(options); i++)
    if (wild_pick(machine, 7) == 1)
      length += (size_t)snprintf(text + length, size - length, "%s ", options[i]);
}

/* What a source does now and then, between two instructions. */
static void meddle(struct wild_machine *machine, rvprof *profiler) {
  uint32_t choice = wild_pick(machine, 24);
  if (choice == 1) rvprof_pause(profiler);
  if (choice == 2) rvp_profile_free(toy_snapshot(profiler));
  if (choice > 2 && choice < 12) rvprof_resume(profiler);
  if (choice >= 12) rvprof_count(profiler, 0, choice);
}

/* Has the sites evicted whenever there are a few. */
static void crowd(struct rvp_eviction *eviction, uint32_t step) {
  if (eviction->most_sites != RVP_NEVER_EVICT) eviction->most_sites = 24 + step % 200;
}

static void run(struct wild_machine *machine, rvprof *profiler, enum way way, uint32_t steps,
                struct listener *listener) {
  uint32_t words[LONGEST_BLOCK];
  struct rvprof_block block = {sizeof block, .code = words, .xlen = 32};
  for (uint32_t step = 1; step <= steps; step++) {
    const struct wild_hart *hart = &machine->harts[machine->running];
    struct rvprof_record record = wild_step(machine);
    if (!machine->is_faithful && wild_pick(machine, 250) == 1)
      record.flags |= wild_pick(machine, 2) ? RVPROF_DAMAGED : RVPROF_AFTER_GAP;
    if (!block.length)
      block = (struct rvprof_block){sizeof block, 0,       record.hart,  0,  record.pc, 0,
                                    words,        hart->x, record.cause, 32, 0};
    words[block.length / 4] = record.insn;
    block.length += 4;
    block.flags |= record.flags;
    block.next_pc = hart->pc;
    bool is_disturbed = wild_disturb(machine);
    if (way == BY_EVICTED_SHORTCUTS || way == BY_EVICTED_BLOCKS)
      crowd(&profiler->tracker.eviction, step);
    if (way < BY_BLOCKS) rvprof_retire(profiler, &record);
    if (!is_disturbed && !rvp_ends_block(record.insn, 32) && block.length < sizeof words &&
        step < steps)
      continue;
    if (way >= BY_BLOCKS) rvprof_retire_block(profiler, &block);
    if (is_disturbed) meddle(machine, profiler);
    catch_up(listener, &profiler->tracker.rules.history.ring);
    block.length = 0;
  }
  rvp_lookahead_flush(&profiler->tracker);
  catch_up(listener, &profiler->tracker.rules.history.ring);
}

/* The caller frees it. */
static char *json_of(rvprof *profiler) {
  char *text;
  size_t size;
  struct rvp_error error;
  struct rvp_profile *profile = toy_snapshot(profiler);
  bool is_balanced;
  assert_true(rvp_history_check(profile, &is_balanced) && is_balanced);
  for (uint32_t i = 0; i < profile->elf_count; i++) profile->elfs[i].path = "";
  FILE *stream = open_memstream(&text, &size);
  assert_true(stream && rvp_profile_save(profile, stream, &error));
  assert_int_equal(fclose(stream), 0);
  rvp_profile_free(profile);
  return text;
}

static uint64_t digest_of_arcs(const struct rvp_counters *counters, bool has_cycles) {
  uint64_t digest = 0;
  for (uint32_t i = 0; i < counters->arcs.count; i++) {
    const struct rvp_arc_counts *arc = rvp_table_row(&counters->arcs, i);
    digest +=
        rvp_hash(rvp_hash(arc->row.hash, arc->passes.count), has_cycles ? arc->passes.cycles : 0);
  }
  return digest;
}

static void assert_same(const char *expected, const char *seen, const char *what, uint64_t seed) {
  size_t at = 0;
  while (expected[at] && expected[at] == seen[at]) at++;
  if (expected[at] == seen[at]) return;
  while (at && expected[at - 1] != '\n') at--;
  fail_msg("seed %lu, %s:\n%.600s\nis not the rules'\n%.600s", (unsigned long)seed, what, seen + at,
           expected + at);
}

static void add_reach(struct wild_reach *reach, const struct rvp_tracker *tracker,
                      const struct listener *listener) {
  for (uint32_t i = 1; i < tracker->counters.sites.count; i++) {
    const struct rvp_site *site = rvp_table_row(&tracker->counters.sites, i);
    reach->links[site->link->way % RVP_TRANSFERS]++;
  }
  reach->runs += tracker->runs.count - 1;
  reach->threads += tracker->counters.threads.count;
  reach->events += listener->heard;
  reach->switches += listener->switches;
}

void wild_compare(struct wild_choices choices, uint32_t steps, struct wild_reach *reach) {
  static struct wild_machine start, machine;
  start = (struct wild_machine){.choices = choices};
  wild_generate(&start);
  char options[256], *texts[WAYS] = {NULL};
  choose_options(&start, options, sizeof options);
  bool is_heard =
      wild_pick(&start, 4); /* The shortcuts are compiled twice, with events and without. */
  int ring = wild_pick(&start, 8) ? RING : SHORT_RING; /* A short one shows only in the profile. */
  size_t length = strlen(options);
  (void)snprintf(options + length, sizeof options - length,
                 is_heard ? "max-events=%d" : "history=off", ring);
  uint64_t digests[WAYS];
  reach->programs_in_blocks += start.is_faithful;
  for (enum way way = BY_RULES; way < (start.is_faithful ? WAYS : BY_BLOCKS); way++) {
    struct listener listener = {0};
    rvprof *profiler = toy_open(start.words, WILD_FUNCTIONS, options);
    struct rvp_tracker *tracker = &profiler->tracker;
    tracker->has_no_shortcuts = way == BY_RULES;
    profiler->image->has_linux_calls = start.is_linux;
    machine = start;
    run(&machine, profiler, way, steps, &listener);
    if (is_heard && ring == RING) assert_balance(&listener, tracker);
    texts[way] = json_of(profiler);
    listener.digest += digest_of_arcs(&tracker->counters, tracker->has_cycles);
    digests[way] = listener.digest;
    assert_same(texts[BY_RULES], texts[way], way_names[way], choices.seed);
    assert_int_equal(digests[way], digests[BY_RULES]);

    reach->evictions += tracker->eviction.count;
    if (way != BY_EVICTED_SHORTCUTS && way != BY_EVICTED_BLOCKS)
      add_reach(reach, tracker, &listener);
    free(listener.open);
    toy_close(profiler);
  }
  for (enum way way = BY_RULES; way < WAYS; way++) free(texts[way]);
}
