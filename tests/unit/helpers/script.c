#include "helpers/script.h"

#include <stdio.h>

void script_run(struct script *script, uint32_t word, uint64_t cycles) {
  script->next.insn = word;
  script->next.cycle += cycles;
  assert_int_equal(rvprof_retire(script->profiler, &script->next), RVPROF_OK);
  script->next.pc += 4;
  script->next.rd = ZERO;
  script->next.flags &= RVPROF_HAS_CYCLE;
}

void script_write(struct script *script, uint32_t word, uint32_t rd, uint64_t value) {
  script->next.rd = rd;
  script->next.rd_value = value;
  script_run(script, word, 1);
}

void script_begin(struct script *script, const char *options) {
  *script = (struct script){
      .profiler = toy_open(NULL, SCRIPT_FUNCTIONS, options),
      .next = {.size = sizeof script->next, .flags = RVPROF_HAS_CYCLE, .pc = TOY_BASE},
      .sp = SCRIPT_SP};
  script_write(script, load(SP), SP, script->sp);
}

void script_end(struct script *script) {
  rvp_profile_free(script->profile);
  toy_close(script->profiler);
}

/* A branch to itself, so that any number of them fit in a function. */
void script_idle(struct script *script, uint32_t instructions) {
  for (; instructions > 1; instructions--) {
    script_run(script, skip_if_zero(T2, 0), 1);
    script->next.pc -= 4;
  }
  script_run(script, skip_if_zero(T2, 0), 1);
}

void script_move_sp(struct script *script, int32_t bytes) {
  script->sp += (uint32_t)bytes;
  script_write(script, addi(SP, SP, bytes), SP, script->sp);
}

void script_call(struct script *script, uint32_t function) {
  uint32_t pc = (uint32_t)script->next.pc;
  script->returns[script->depth++] = pc + 4;
  script_run(script, jal(RA, pc, toy_entry(function)), 1);
  script->next.pc = toy_entry(function);
}

void script_return(struct script *script) {
  script_run(script, RET, 1);
  script->next.pc = script->returns[--script->depth];
}

void script_land(struct script *script, uint32_t sp, uint32_t pc) {
  script->sp = sp;
  script_write(script, load(SP), SP, sp);
  script_run(script, RET, 1);
  script->next.pc = pc;
}

const struct rvp_function *script_figures(struct script *script, const char *name) {
  rvp_profile_free(script->profile);
  script->profile = toy_snapshot(script->profiler);
  return toy_function(script->profile, name);
}

void script_assert_stack(struct script *script, const char *expected) {
  script_figures(script, "");
  const struct rvp_hart *hart = &script->profile->harts[0];
  char text[512] = "";
  size_t used = 0;
  for (uint32_t i = 0; i < hart->last_depth && used < sizeof text; i++)
    used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", i ? ";" : "",
                             script->profile->functions[hart->last_stack[i]].name);
  assert_string_equal(text, expected);
}
