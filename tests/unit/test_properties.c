/* Seeded random programs and random records. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "helpers/machine.h"
#include "profile/json.h"
#include "profiler/handle.h"

enum { SEEDS = 40, STEPS = 20000 };

static struct machine *new_machine(uint64_t seed, uint32_t call_depth) {
  struct machine *machine = calloc(1, sizeof *machine);
  assert_non_null(machine);
  machine->seed = seed;
  machine->reports_traps = seed & 1;
  machine->nests_tail_calls = seed & 2;
  machine->call_depth = call_depth;
  machine_generate(machine);
  return machine;
}

static rvprof *open_for(const struct machine *machine, const char *limit) {
  char options[64];
  (void)snprintf(options, sizeof options, "tail-calls=%s %s",
                 machine->nests_tail_calls ? "nest" : "replace", limit);
  return toy_open(machine->words, MACHINE_FUNCTIONS, options);
}

static uint32_t machine_function(const struct rvp_tracker *tracker, uint32_t function) {
  if (function < tracker->codes.symbol_count)
    return (uint32_t)(rvp_image_symbol(tracker->codes.image, function)->address - TOY_BASE) /
           TOY_FUNCTION_SIZE;
  if (function == rvp_bracketed(&tracker->codes, RVP_TRAP_FRAME)) return MACHINE_INTERRUPT;
  return function == rvp_bracketed(&tracker->codes, RVP_NUMBERED_ECALL_FRAME + 11) ? MACHINE_ECALL
                                                                                   : RVP_NONE;
}

static void assert_true_stack(const rvprof *profiler, const struct machine *machine) {
  const struct rvp_tracker *tracker = &profiler->tracker;
  const struct rvp_stack *stack = tracker->hart->state.stack;
  bool agrees = stack->depth == machine->depth;
  for (uint32_t i = 0; agrees && i < stack->depth; i++)
    agrees = machine_function(tracker, stack->frames[i].function) == machine->stack[i];
  if (!agrees)
    fail_msg("wrong stack at cycle %lu, pc %x", (unsigned long)machine->cycle, machine->pc);
}

static void assert_true_figures(const struct rvp_profile *profile, const struct machine *machine) {
  assert_int_equal(profile->totals[RVP_CYCLES], machine->cycle);
  for (uint32_t i = 0; i < MACHINE_NAMES; i++) {
    const struct rvp_function *function = toy_function(profile, machine_name(i));
    const struct machine_figures *truth = &machine->figures[i];
    assert_int_equal(function->calls, truth->calls);
    assert_int_equal(function->self[RVP_CYCLES], truth->self_cycles);
    assert_int_equal(function->self[RVP_INSTRUCTIONS], truth->self_instructions);
    assert_int_equal(function->primitive_calls, truth->primitive_calls);
    assert_int_equal(function->total[RVP_CYCLES], truth->total_cycles);
    assert_int_equal(function->latency.count, truth->completed);
    assert_int_equal(function->latency.sum, truth->latency_sum);
  }
}

/* Runs every seed under one limit. It must be the only warning, or there must be none. */
static void run_programs(const char *limit, const char *warning) {
  uint64_t traps = 0, switches = 0;
  for (uint64_t seed = 1; seed <= SEEDS; seed++) {
    struct machine *machine = new_machine(seed, 4 + (uint32_t)seed % 9);
    rvprof *profiler = open_for(machine, limit);
    for (int step = 1; step <= STEPS; step++) {
      struct rvprof_record record = machine_step(machine);
      assert_int_equal(rvprof_retire(profiler, &record), RVPROF_OK);
      assert_true_stack(profiler, machine);
      if (step % (STEPS / 2)) continue;
      struct rvp_profile *profile = toy_snapshot(profiler);
      assert_true_figures(profile, machine);
      assert_int_equal(profile->warning_count, warning != NULL);
      assert_true(!warning || toy_warns(profile, warning));
      for (uint32_t i = 0; i < profile->task_count; i++) switches += profile->tasks[i].resumes;
      rvp_profile_free(profile);
    }
    traps += machine->figures[MACHINE_HANDLER].calls;
    toy_close(profiler);
    free(machine);
  }
  assert_true(traps > 1000 && switches > 1000);
}

static void the_stack_is_true_at_every_step(void **state) {
  (void)state;
  run_programs("", NULL);
}

static void a_full_tree_keeps_every_function_exact(void **state) {
  (void)state;
  run_programs("max-contexts=12", "--max-contexts");
}

static void full_counters_keep_every_stack(void **state) {
  (void)state;
  run_programs("max-addresses=700", "--max-addresses");
}

static void a_shallow_stack_keeps_every_function_exact(void **state) {
  (void)state;
  run_programs("max-depth=2", "--max-depth");
}

static void add_figures(struct machine *sum, const struct machine *other) {
  sum->cycle += other->cycle;
  for (uint32_t i = 0; i < MACHINE_NAMES; i++) {
    struct machine_figures *to = &sum->figures[i];
    const struct machine_figures *from = &other->figures[i];
    to->calls += from->calls;
    to->primitive_calls += from->primitive_calls;
    to->self_cycles += from->self_cycles;
    to->total_cycles += from->total_cycles;
    to->self_instructions += from->self_instructions;
    to->completed += from->completed;
    to->latency_sum += from->latency_sum;
  }
}

/* They run one program in memories of their own, so their stacks have the same addresses. */
static void two_cores_that_take_turns_stay_apart(void **state) {
  (void)state;
  for (uint64_t seed = 1; seed <= 8; seed++) {
    struct machine *machines[] = {new_machine(seed, 8), new_machine(seed, 8)};
    rvprof *profiler = open_for(machines[0], "");
    uint64_t turns = machines[1]->seed = seed;
    for (int step = 0; step < STEPS; step++) {
      uint32_t hart = machine_random(&turns, 2);
      struct rvprof_record record = machine_step(machines[hart]);
      record.hart = hart;
      assert_int_equal(rvprof_retire(profiler, &record), RVPROF_OK);
      assert_true_stack(profiler, machines[hart]);
    }
    add_figures(machines[0], machines[1]);
    struct rvp_profile *profile = toy_snapshot(profiler);
    assert_true_figures(profile, machines[0]);
    rvp_profile_free(profile);
    toy_close(profiler);
    free(machines[0]);
    free(machines[1]);
  }
}

static struct rvprof_record random_record(uint64_t *seed, uint64_t previous_pc) {
  static const uint32_t words[] = {NOP,        RET,        ECALL,      WFI,    MRET,   0x000080e7,
                                   0x00028067, 0x00030067, 0xbe42,     0xb842, 0xa082, 0x0400000b,
                                   0xff010113, 0x34131073, 0x30531073, 0};
  struct rvprof_record record = {.size = sizeof record, .hart = machine_random(seed, 40) / 38 * 7};
  uint32_t entry = toy_entry(machine_random(seed, 9)), choice = machine_random(seed, 8);
  record.pc = choice < 3   ? previous_pc + 4
              : choice < 5 ? entry
              : choice < 7 ? entry + 4 * machine_random(seed, 4)
                           : *seed >> machine_random(seed, 64);
  record.insn = machine_random(seed, 4) == 0   ? machine_random(seed, UINT32_MAX)
                : machine_random(seed, 3) == 0 ? jal(RA, (uint32_t)record.pc, toy_entry(1))
                                               : words[machine_random(seed, RVP_LENGTH(words))];
  record.flags = machine_random(seed, 10) ? 0 : machine_random(seed, RVPROF_DAMAGED);
  record.flags |= RVPROF_HAS_CYCLE;
  record.rd = machine_random(seed, 8);
  record.rd_value = machine_random(seed, 2) ? entry : 0x8000 - 16 * machine_random(seed, 6);
  return record;
}

static void assert_loads_again(rvprof *profiler) {
  struct rvp_error error;
  assert_int_equal(rvprof_write(profiler), RVPROF_OK);
  struct rvp_profile *loaded = rvp_profile_load(rvp_profiler_options(profiler)->out, &error);
  if (!loaded) fail_msg("%s", error.text);
  rvp_profile_free(loaded);
}

static void random_records_lose_no_cycle(void **state) {
  (void)state;
  static const char *const limits[] = {"max-depth=40", "max-depth=1 max-tasks=1 traps=nested",
                                       "max-contexts=5 max-addresses=9 max-unnamed=2",
                                       "tail-calls=replace max-depth=3"};
  for (uint64_t round = 0; round < SEEDS; round++) {
    rvprof *profiler = toy_open(NULL, 8, limits[round % RVP_LENGTH(limits)]);
    uint64_t seed = round, pc = 0, cycles[2] = {0}, first_pcs[2] = {0};
    for (int step = 0; step < STEPS / 4; step++) {
      struct rvprof_record record = random_record(&seed, pc);
      if (round & 4 && record.pc == TOY_BASE) continue; /* Without resets, stacks overflow. */
      if (round & 8) record.rd = 0;
      uint64_t *cycle = &cycles[record.hart != 0];
      uint64_t *first_pc = &first_pcs[record.hart != 0];
      if (!*cycle) *first_pc = record.pc;
      /* Time in reset is nobody's, so none is spent there. */
      bool may_be_reset = record.pc == TOY_BASE || record.pc == *first_pc;
      record.cycle = *cycle += may_be_reset ? 1 : machine_random(&seed, 5);
      assert_int_equal(rvprof_retire(profiler, &record), RVPROF_OK);
      if (step % 97 == 0) {
        record.flags = RVPROF_DAMAGED;
        assert_int_equal(rvprof_retire(profiler, &record), RVPROF_OK);
      }
      pc = record.pc;
    }
    struct rvp_profile *profile = toy_snapshot(profiler);
    assert_int_equal(profile->totals[RVP_CYCLES], cycles[0] + cycles[1]);
    rvp_profile_free(profile);
    assert_loads_again(profiler);
    toy_close(profiler);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_stack_is_true_at_every_step),
                                     cmocka_unit_test(a_full_tree_keeps_every_function_exact),
                                     cmocka_unit_test(full_counters_keep_every_stack),
                                     cmocka_unit_test(a_shallow_stack_keeps_every_function_exact),
                                     cmocka_unit_test(two_cores_that_take_turns_stay_apart),
                                     cmocka_unit_test(random_records_lose_no_cycle)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
