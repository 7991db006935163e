/* Spike decodes by taking the first match in its list of extensions' instructions, then in its own,
 * and keeps the result in a cache indexed by pc. A catch-all at the very front therefore sees every
 * instruction once each time that it enters the cache. It notes the bytes, and then overwrites the
 * cache's entry: with Spike's own function, or with a wrapper if the instruction ends a block.
 *
 * All of this runs on Spike's thread, but for the closures given to queue::defer. */
#include "spike_plugin/watch.h"

#include <array>
#include <cstring>
#include <memory>
#include <riscv/mmu.h>
#include <riscv/platform.h>
#include <riscv/processor.h>

#include "spike_plugin/counting.h"
#include "spike_plugin/private_member.h"
#include "spike_plugin/queue.h"
#include "spike_plugin/trap_watch.h"

/* These two are from Spike's decode_macros.h, which it does not install. */
class wait_for_interrupt_t {};          /* Thrown by a wfi that has retired. */
constexpr reg_t pc_serialize_after = 5; /* Returned by one that has set the state's pc itself. */

namespace {

using rvp::kept_code_bytes;
using rvp::longest_block;
using rvp::queue::defer;

constexpr size_t cache_size = mmu_t::ICACHE_ENTRIES;
/* So an instruction that takes another's place among the kept ones takes it in the cache too. */
static_assert(kept_code_bytes % (2 * cache_size) == 0);
using decode_cache = icache_entry_t[cache_size];

RVP_EXPOSE(base_instructions, processor_t, instructions, std::vector<insn_desc_t>);
RVP_EXPOSE(custom_instructions, processor_t, custom_instructions, std::vector<insn_desc_t>);
RVP_EXPOSE(cache_of, mmu_t, icache, decode_cache);

/* Spike's functions for the instructions that have run, so that a known_word is small. */
std::vector<insn_func_t> functions{nullptr};

struct known_word {
  uint32_t word;     /* Its first 32 bits. */
  uint16_t function; /* 0 in an empty slot. */
  bool ends_block, needs_registers;
};

struct hart {
  std::array<insn_func_t, cache_size> wrapped; /* Indexed as the cache is. */
  /* Those whose bytes the counted hart has, by address. They outlast the cache's entries, which
   * each change of privilege empties. */
  std::array<known_word, kept_code_bytes / 2> kept;
  std::array<known_word, size_t{1} << 14> by_hash;
  processor_t *processor;
  std::unique_ptr<rvp::counted_hart> counted;
  bool is_placed; /* Its block's start is known, and traps are watched. A reset ends both. */
};

/* Spike hands an instruction's function no context but the processor. */
std::unordered_map<const processor_t *, std::unique_ptr<hart>> harts;
hart *running;

/* By what a jump returns, modulo the size: whether a queue::plain_block is too little for it. */
bool is_unusual_target[RVP_PAGE_SIZE];

bool counts_data; /* Then each load and store ends a block too. */

size_t cache_index(reg_t pc) { return pc / 2 % cache_size; }
known_word &kept_at(hart &self, reg_t pc) { return self.kept[pc / 2 % self.kept.size()]; }

rvp::registers registers_of(const hart &self) {
  rvp::registers x;
  std::memcpy(x.data(), &self.processor->get_state()->XPR[0], sizeof x);
  return x;
}

/* Reports the hart's instructions from the block's start up to `end`, if there are any. */
void report(hart &self, reg_t end, reg_t next_pc) {
  defer([=, counted = self.counted.get(), x = registers_of(self)] {
    counted->end_block(end, next_pc, x);
  });
}

/* The same, by what the last one's function returned. Another odd result asks to run it again. */
[[gnu::noinline]] reg_t report_result(reg_t end, reg_t result) {
  if (result % 2 == 0)
    report(*running, end, result);
  else if (result == pc_serialize_after)
    report(*running, end, running->processor->get_state()->pc);
  return result;
}

/* Reports what a hart has run of its block, when it is not running. */
void report_so_far(hart &self) {
  reg_t pc = self.processor->get_state()->pc;
  if (self.is_placed) report(self, pc, pc);
}

[[gnu::noinline]] void switch_to(const processor_t *processor) {
  if (running) report_so_far(*running);
  running = harts.at(processor).get();
  defer([counted = running->counted.get()] { counted->select(); });
}

inline hart &hart_of(const processor_t *processor) {
  if (running->processor != processor) [[unlikely]]
    switch_to(processor);
  return *running;
}

/* The wrapper for any instruction. */
reg_t run_and_report(processor_t *processor, insn_t insn, reg_t pc) {
  hart &self = hart_of(processor);
  reg_t end = pc + static_cast<reg_t>(insn.length());
  constexpr insn_bits_t opcode = 0x7f, system = 0x73;
  /* A CSR instruction may overwrite the register that it writes to the CSR, and a load its base. */
  size_t overwritten =
      counts_data ? rvp_overwritten_base(static_cast<uint32_t>(insn.bits()), processor->get_xlen())
                  : 0;
  if ((insn.bits() & opcode) == system && insn.rd() == insn.rs1()) overwritten = insn.rd();
  if (overwritten)
    defer([counted = self.counted.get(), operand = processor->get_state()->XPR[overwritten]] {
      counted->keep_operand(operand);
    });
  try {
    return report_result(end, self.wrapped[cache_index(pc)](processor, insn, pc));
  } catch (const wait_for_interrupt_t &) {
    report(self, end, end);
    throw;
  }
}

/* The wrapper for one that needs no registers, as most jumps and branches. */
template <reg_t length> reg_t run_and_append(processor_t *processor, insn_t insn, reg_t pc) {
  if (running->processor != processor) [[unlikely]]
    return run_and_report(processor, insn, pc);
  reg_t next_pc = running->wrapped[cache_index(pc)](processor, insn, pc);
  if (is_unusual_target[next_pc % RVP_PAGE_SIZE]) [[unlikely]]
    return report_result(pc + length, next_pc);
  return rvp::queue::append({next_pc, pc + length});
}

/* Sends an instruction's bytes. Any other cached instruction whose bytes lay there must be fetched
 * again. */
void send_code(hart &self, insn_t insn, reg_t pc) {
  constexpr reg_t longest = sizeof(insn_bits_t);
  auto length = static_cast<reg_t>(insn.length());
  defer([=, counted = self.counted.get(), bytes = to_le(insn.bits())] {
    counted->keep_code(pc, bytes, length);
  });
  auto evict = [&](reg_t address) {
    cache_of(*self.processor->get_mmu())[cache_index(address)].tag = ~reg_t{0};
    kept_at(self, address) = {};
  };
  for (reg_t offset = 2; offset < longest; offset += 2) {
    if (static_cast<reg_t>(insn_t(kept_at(self, pc - offset).word).length()) > offset)
      evict(pc - offset);
    if (offset < length) evict(pc + offset);
  }
  kept_at(self, pc) = {};
}

void on_trap(processor_t &processor, const rvp::trap &trap) {
  hart &self = hart_of(&processor);
  if (!self.is_placed) return;
  if (trap.is_exception && trap.is_of_fetch) send_code(self, 0, trap.epc);
  defer([=, counted = self.counted.get(), x = registers_of(self)] { counted->take_trap(trap, x); });
}

void on_reset_or_end(processor_t &processor) {
  hart &self = *harts.at(&processor);
  if (processor.get_state()->pc != DEFAULT_RSTVEC) report_so_far(self);
  self.is_placed = false;
}

reg_t catch_all(processor_t *processor, insn_t insn, reg_t pc);

known_word decode_past_catch_all(processor_t &processor, insn_t insn) {
  auto xlen = processor.get_xlen();
  auto find = [&](const std::vector<insn_desc_t> &list) {
    return std::find_if(list.begin(), list.end(), [&](const insn_desc_t &candidate) {
      return (insn.bits() & candidate.mask) == candidate.match && candidate.fast_rv32i != catch_all;
    });
  };
  const auto &custom = custom_instructions(processor), &base = base_instructions(processor);
  bool is_custom = find(custom) != custom.end();
  const insn_desc_t &real = is_custom                  ? *find(custom)
                            : find(base) != base.end() ? *find(base)
                                                       : insn_desc_t::illegal_instruction;
  auto word = static_cast<uint32_t>(insn.bits());
  bool is_watched = is_custom || (counts_data && rvp_may_load_or_store(word));
  insn_func_t run = real.func(static_cast<int>(xlen), processor.extension_enabled('E'),
                              processor.get_log_commits_enabled());
  auto function = std::find(functions.begin(), functions.end(), run) - functions.begin();
  if (function == std::ssize(functions)) functions.push_back(run);
  return {word, static_cast<uint16_t>(function), is_watched || rvp_ends_block(word, xlen),
          is_watched || rvp_needs_registers(word, xlen)};
}

bool stands_for(const known_word &known, insn_t insn) {
  return known.function && known.word == static_cast<uint32_t>(insn.bits()) && insn.length() <= 4;
}

known_word look_up(hart &self, insn_t insn) {
  known_word &known = self.by_hash[insn.bits() * 0x9e3779b97f4a7c15 >> 50];
  if (!stands_for(known, insn)) known = decode_past_catch_all(*self.processor, insn);
  return known;
}

insn_func_t function_for(const known_word &known, insn_t insn, reg_t pc) {
  auto length = static_cast<reg_t>(insn.length());
  if (!known.ends_block && pc % longest_block + length < longest_block)
    return functions[known.function];
  if (known.needs_registers || length > 4) return run_and_report;
  return length == 2 ? run_and_append<2> : run_and_append<4>;
}

reg_t cache_and_run(hart &self, const known_word &known, insn_func_t run, insn_t insn, reg_t pc) {
  self.wrapped[cache_index(pc)] = functions[known.function];
  cache_of(*self.processor->get_mmu())[cache_index(pc)].data.func = run;
  return run(self.processor, insn, pc);
}

[[gnu::noinline]] reg_t catch_new(processor_t *processor, insn_t insn, reg_t pc) {
  hart &self = hart_of(processor);
  /* Debug mode jumps without a trace, and runs uncached. */
  bool is_debugged = processor->get_state()->debug_mode;
  if (!self.is_placed || is_debugged)
    defer([=, counted = self.counted.get()] { counted->start_at(pc); });
  if (!self.is_placed) rvp::watch_traps(*processor, on_trap, on_reset_or_end);
  self.is_placed = true;

  send_code(self, insn, pc);
  const known_word &known = kept_at(self, pc) = look_up(self, insn);
  return cache_and_run(self, known, is_debugged ? run_and_report : function_for(known, insn, pc),
                       insn, pc);
}

reg_t catch_all(processor_t *processor, insn_t insn, reg_t pc) {
  const known_word &known = kept_at(*running, pc);
  if (running->processor != processor || !stands_for(known, insn) || !running->is_placed ||
      processor->get_state()->debug_mode) [[unlikely]]
    return catch_new(processor, insn, pc);
  return cache_and_run(*running, known, function_for(known, insn, pc), insn, pc);
}

} // namespace

void rvp::prepare_to_watch(const rvprof *profiler) {
  functions.reserve(UINT16_MAX); /* So that no instruction allocates. */
  counts_data = rvp_profiler_counts_data(profiler);
  rvp_profiler_mark_kernel_calls(profiler, is_unusual_target);
  for (size_t odd = 1; odd < RVP_PAGE_SIZE; odd += 2) is_unusual_target[odd] = true;
}

void rvp::report_open_block() {
  if (running && running->is_placed) report_so_far(*running); /* Or its processor may be gone. */
}

void rvp::watch(processor_t &processor) {
  auto made = std::make_unique<hart>();
  made->processor = &processor;
  made->counted = std::make_unique<counted_hart>(processor.get_id(), processor.get_xlen());
  harts.try_emplace(&processor, std::move(made)); /* The queue may point to an earlier one. */
  switch_to(&processor);

  /* Two, since Spike makes the one for 16-bit words illegal while misa has those switched off. */
  insn_func_t run = catch_all;
  std::vector<insn_desc_t> &list = custom_instructions(processor);
  for (insn_bits_t low_bits : {0U, 3U})
    list.insert(list.begin(), {low_bits, low_bits, run, run, run, run, run, run, run, run});
  processor.build_opcode_map();
}
