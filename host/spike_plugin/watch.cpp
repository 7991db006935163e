/* Spike decodes by taking the first match in its list of extensions' instructions, then in its own.
 * A catch-all at the very front therefore receives every instruction, with Spike's decode cache
 * still at work. It runs the function that would have matched, and reports if that returns: an
 * instruction that traps leaves by an exception. */
#include "spike_plugin/watch.h"

#include <array>
#include <memory>
#include <riscv/processor.h>

#include "spike_plugin/private_member.h"

extern "C" {
#include "session/guest.h"
}

/* These two are from Spike's decode_macros.h, which it does not install. */
class wait_for_interrupt_t {};           /* Thrown by a wfi that has retired. */
constexpr reg_t pc_serialize_before = 3; /* Returned by an instruction that asks to be run again. */

namespace {

RVP_EXPOSE(base_instructions, processor_t, instructions, std::vector<insn_desc_t>);
RVP_EXPOSE(custom_instructions, processor_t, custom_instructions, std::vector<insn_desc_t>);

/* What an instruction word does, learnt when it first retires. */
struct known_word {
  insn_func_t run; /* Null in an empty slot. */
  uint32_t word;
  uint32_t rd;
};

/* A hash table of fixed size. It starts afresh when half full, which keeps probes short. */
class word_table {
public:
  /* The word's entry, or the empty slot for it. */
  known_word &slot(insn_bits_t word) {
    size_t index = static_cast<uint32_t>(word) * 0x9e3779b1U >> (32 - index_bits);
    while (slots[index].word != word && slots[index].run) index = (index + 1) % slots.size();
    return slots[index];
  }

  void add(const known_word &known) {
    if (++count > slots.size() / 2) {
      slots.fill({});
      count = 1;
    }
    slot(known.word) = known;
  }

private:
  static constexpr unsigned index_bits = 16;
  std::array<known_word, size_t{1} << index_bits> slots{};
  size_t count = 0;
};

struct hart {
  processor_t *processor;
  reg_t xlen_mask; /* Spike keeps RV32's pc and registers sign-extended. */
  rvprof_record record;
  word_table words;
};

/* Spike hands an instruction's function no context but the processor. */
std::unordered_map<const processor_t *, std::unique_ptr<hart>> harts;
hart *running;
rvprof *destination;
bool limit_reached;

inline void report(hart &self, insn_t insn, reg_t pc, uint32_t rd) {
  self.record.insn = static_cast<uint32_t>(insn.bits());
  self.record.pc = pc & self.xlen_mask;
  self.record.rd = rd;
  self.record.rd_value = self.processor->get_state()->XPR[rd] & self.xlen_mask;
  if (!rvp_guest_enter()) return;
  if (rvprof_retire(destination, &self.record) == RVPROF_DONE) limit_reached = true;
  rvp_guest_leave();
}

reg_t run_and_report(processor_t *processor, insn_t insn, reg_t pc);

const insn_desc_t &decode_past_catch_all(processor_t &processor, insn_t insn) {
  for (const auto *list : {&custom_instructions(processor), &base_instructions(processor)})
    for (const insn_desc_t &candidate : *list)
      if ((insn.bits() & candidate.mask) == candidate.match &&
          candidate.fast_rv32i != run_and_report)
        return candidate;
  return insn_desc_t::illegal_instruction;
}

/* sp if it was written, else the lowest, as the log's reader chooses. A key is a register's number
 * times 16, plus its kind: 0 for integer registers. */
uint32_t logged_integer_register(const commit_log_reg_t &writes) {
  uint32_t rd = 0;
  for (const auto &write : writes)
    if (write.first % 16 == 0 && (!rd || write.first / 16 == X_SP))
      rd = static_cast<uint32_t>(write.first / 16);
  return rd;
}

/* Runs the variant of the instruction that feeds the commit log, to see which register it writes.
 * That needs no decoder of our own, and is right for any extension. A wfi always comes this way. */
[[gnu::noinline]] reg_t run_and_learn(hart &self, insn_t insn, reg_t pc) {
  processor_t &processor = *self.processor;
  const insn_desc_t &real = decode_past_catch_all(processor, insn);
  auto variant = [&](bool logged) {
    return real.func(static_cast<int>(processor.get_xlen()), processor.extension_enabled('E'),
                     logged);
  };
  commit_log_reg_t &writes = processor.get_state()->log_reg_write;
  writes.clear();

  reg_t next_pc;
  try {
    next_pc = variant(true)(&processor, insn, pc);
  } catch (const wait_for_interrupt_t &) {
    report(self, insn, pc, 0);
    throw;
  }
  if (next_pc == pc_serialize_before) return next_pc;

  uint32_t rd = logged_integer_register(writes);
  if (insn.length() <= 4)
    self.words.add(
        {variant(processor.get_log_commits_enabled()), static_cast<uint32_t>(insn.bits()), rd});
  report(self, insn, pc, rd);
  return next_pc;
}

[[gnu::noinline]] void switch_to(const processor_t *processor) {
  running = harts.at(processor).get();
}

reg_t run_and_report(processor_t *processor, insn_t insn, reg_t pc) {
  if (running->processor != processor) [[unlikely]]
    switch_to(processor);
  hart &self = *running;
  const known_word &known = self.words.slot(insn.bits());
  if (!known.run) [[unlikely]]
    return run_and_learn(self, insn, pc);

  reg_t next_pc = known.run(processor, insn, pc);
  if (next_pc != pc_serialize_before) report(self, insn, pc, known.rd);
  return next_pc;
}

insn_desc_t catch_all(insn_bits_t low_bits) {
  insn_func_t run = run_and_report;
  return {low_bits, low_bits, run, run, run, run, run, run, run, run};
}

} // namespace

void rvp::watch(processor_t &processor, rvprof *profiler) {
  running = (harts[&processor] = std::make_unique<hart>()).get();
  running->processor = &processor;
  running->xlen_mask = ~reg_t{0} >> (64 - processor.get_xlen());
  running->record.size = sizeof running->record;
  running->record.hart = processor.get_id();
  destination = profiler;

  /* Two, since Spike makes the one for 16-bit words illegal while misa has those switched off. */
  std::vector<insn_desc_t> &list = custom_instructions(processor);
  list.insert(list.begin(), {catch_all(3), catch_all(0)});
  processor.build_opcode_map();
}

bool rvp::reached_limit() { return limit_reached; }
