#include "profiler/blame.h"

#include "isa/operands.h"

enum rvp_cycle_cause rvp_own_cause(const struct rvp_code *code) {
  static const enum rvp_cycle_cause of_class[RVP_CLASS_COUNT] = {
      [RVP_CLASS_INTEGER] = RVP_ON_OTHER, [RVP_CLASS_MULTIPLY] = RVP_ON_MULTIPLY,
      [RVP_CLASS_DIVIDE] = RVP_ON_DIVIDE, [RVP_CLASS_LOAD] = RVP_ON_LOAD,
      [RVP_CLASS_STORE] = RVP_ON_STORE,   [RVP_CLASS_BRANCH] = RVP_ON_BRANCH,
      [RVP_CLASS_JUMP] = RVP_ON_JUMP,     [RVP_CLASS_ATOMIC] = RVP_ON_LOAD,
      [RVP_CLASS_FLOAT] = RVP_ON_FLOAT,   [RVP_CLASS_VECTOR] = RVP_ON_VECTOR,
      [RVP_CLASS_SYSTEM] = RVP_ON_SYSTEM, [RVP_CLASS_OTHER] = RVP_ON_OTHER};
  switch (code->instruction.flow) {
  case RVP_FLOW_WFI: return RVP_ON_SLEEP;
  case RVP_FLOW_ECALL:
  case RVP_FLOW_EBREAK:
  case RVP_FLOW_TRAP_RETURN: return RVP_ON_TRAP;
  default: return of_class[code->instruction.class];
  }
}

enum rvp_cycle_cause rvp_cause_after(const struct rvp_code *before, const struct rvp_code *code) {
  enum rvp_cycle_cause cause = rvp_own_cause(before);
  if (cause != RVP_ON_LOAD) return cause;
  /* A load without an integer destination is one of a float. */
  unsigned rd = before->instruction.rd;
  bool is_used = rd ? rvp_registers_read(code->word, &code->instruction, code->xlen) >> rd & 1
                    : code->instruction.class == RVP_CLASS_FLOAT;
  return is_used ? RVP_ON_LOAD_USE : cause;
}

void rvp_usual_waits_learn(struct rvp_usual_waits *usual, const struct rvp_wait *wait) {
  if (!wait->passes || (wait->own != RVP_ON_OTHER && wait->before != RVP_ON_OTHER)) return;
  struct rvp_wait_moments *moments = wait->before == RVP_ON_OTHER
                                         ? &usual->own[wait->own]
                                         : &usual->before[wait->has_jumped][wait->before];
  double cycles = (double)wait->cycles;
  moments->passes += (double)wait->passes;
  moments->sum += cycles;
  moments->squares += cycles * cycles / (double)wait->passes;
}

static double mean(const struct rvp_wait_moments *of) { return of->sum / of->passes; }

static double variance(const struct rvp_wait_moments *of) {
  const double rounding = 1e-9;
  double value = of->squares / of->passes - mean(of) * mean(of);
  return value > rounding * (1 + mean(of) * mean(of)) ? value : 0;
}

/* With two suspects, each gets its usual wait. What is over or under that is shared as their waits
 * vary elsewhere: a cause that always takes the same time takes it here too. */
uint64_t rvp_blame_before(const struct rvp_usual_waits *usual, const struct rvp_wait *wait) {
  if (wait->before == RVP_ON_OTHER || wait->own == RVP_ON_SLEEP) return 0;
  if (wait->own == RVP_ON_OTHER) return wait->cycles;
  const struct rvp_wait_moments *own = &usual->own[wait->own],
                                *before = &usual->before[wait->has_jumped][wait->before];
  double passes = (double)wait->passes, cycles = (double)wait->cycles, blamed = 0;
  if (before->passes > 0) blamed = passes * mean(before);
  if (own->passes > 0) {
    double excess = cycles - blamed - passes * mean(own);
    if (before->passes <= 0)
      blamed = wait->has_jumped ? excess : 0;
    else if (variance(before) > 0)
      blamed += excess * variance(before) / (variance(before) + variance(own));
  }
  return blamed <= 0 ? 0 : blamed + 0.5 >= cycles ? wait->cycles : (uint64_t)(blamed + 0.5);
}
