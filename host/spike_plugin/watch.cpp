/* Spike decodes by taking the first match in its list of extensions' instructions, then in its own,
 * and keeps the result in a cache indexed by pc. A catch-all at the very front therefore sees every
 * instruction once each time that it enters the cache. It notes the bytes, and then overwrites the
 * cache's entry: with Spike's own function, or with a wrapper if the instruction ends a block. */
#include "spike_plugin/watch.h"

#include <array>
#include <cstring>
#include <memory>
#include <riscv/mmu.h>
#include <riscv/platform.h>
#include <riscv/processor.h>

#include "spike_plugin/private_member.h"
#include "spike_plugin/trap_watch.h"

extern "C" {
#include "profiler/profiler.h"
#include "session/guest.h"
}

/* These two are from Spike's decode_macros.h, which it does not install. */
class wait_for_interrupt_t {};          /* Thrown by a wfi that has retired. */
constexpr reg_t pc_serialize_after = 5; /* Returned by one that has set the state's pc itself. */

namespace {

constexpr size_t cache_size = mmu_t::ICACHE_ENTRIES, cached_bytes = 2 * cache_size;
using decode_cache = icache_entry_t[cache_size];

RVP_EXPOSE(base_instructions, processor_t, instructions, std::vector<insn_desc_t>);
RVP_EXPOSE(custom_instructions, processor_t, custom_instructions, std::vector<insn_desc_t>);
RVP_EXPOSE(cache_of, mmu_t, icache, decode_cache);

struct known_word {
  insn_bits_t word;
  insn_func_t run; /* Null in an empty slot. */
  bool ends_block;
};

struct hart {
  processor_t *processor;
  reg_t xlen_mask;    /* Spike keeps RV32's pc sign-extended. */
  rvprof_block block; /* Its pc is that of the first instruction not yet reported. */
  bool is_placed;     /* That pc is known, and traps are watched. A reset ends both. */
  std::array<insn_func_t, cache_size> wrapped;                    /* As the cache is indexed. */
  std::array<uint8_t, 2 * cached_bytes + RVP_BLOCK_PADDING> code; /* By pc, modulo cached_bytes. */
  std::array<known_word, size_t{1} << 14> words;                  /* The latest of each hash. */
};

/* Spike hands an instruction's function no context but the processor. */
std::unordered_map<const processor_t *, std::unique_ptr<hart>> harts;
hart *running;
rvprof *destination;
bool limit_reached;

size_t cache_index(reg_t pc) { return pc / 2 % cache_size; }

/* Reports the hart's instructions from the block's pc up to `end`, of which there is at least one.
 */
[[gnu::always_inline]] inline void report(hart &self, reg_t end, reg_t next_pc) {
  rvprof_block &block = self.block;
  reg_t length = end - block.pc;
  block.length = static_cast<uint32_t>(length);
  block.next_pc = next_pc;
  block.code = &self.code[block.pc % cached_bytes];
  if (length > cached_bytes) [[unlikely]] {
    block.flags = RVPROF_AFTER_GAP; /* Something that the plugin cannot see has set the pc. */
  } else if (rvp_guest_enter()) [[likely]] {
    if (rvp_profiler_retire_block(destination, &block) == RVPROF_DONE) [[unlikely]]
      limit_reached = true;
    rvp_guest_leave();
    block.flags = 0;
  }
  block.pc = block.next_pc;
}

/* The same for any `end`, as Spike has it. */
[[gnu::noinline]] void report_any(hart &self, reg_t end, reg_t next_pc) {
  if ((end & self.xlen_mask) != self.block.pc)
    report(self, end & self.xlen_mask, next_pc & self.xlen_mask);
}

/* Reports what a hart has run of its block, when it is not running. */
void report_so_far(hart &self) {
  reg_t pc = self.processor->get_state()->pc;
  if (self.is_placed) report_any(self, pc, pc);
}

[[gnu::noinline]] void switch_to(const processor_t *processor) {
  report_so_far(*running);
  running = harts.at(processor).get();
}

inline hart &hart_of(const processor_t *processor) {
  if (running->processor != processor) [[unlikely]]
    switch_to(processor);
  return *running;
}

reg_t switch_and_run(processor_t *processor, insn_t insn, reg_t pc);

/* `Address` is as wide as the hart's pc. A `length` of 0 is any. */
template <typename Address, reg_t length>
reg_t run_and_report(processor_t *processor, insn_t insn, reg_t pc) {
  reg_t end = pc + (length ? length : static_cast<reg_t>(insn.length())), next_pc;
  if (running->processor != processor) [[unlikely]]
    return switch_and_run(processor, insn, pc);
  hart &self = *running;
  try {
    next_pc = self.wrapped[cache_index(pc)](processor, insn, pc);
  } catch (const wait_for_interrupt_t &) {
    report_any(self, end, end);
    throw;
  }
  if (next_pc % 2 == 0) [[likely]]
    report(self, static_cast<Address>(end), static_cast<Address>(next_pc));
  else if (next_pc == pc_serialize_after)
    report_any(self, end, self.processor->get_state()->pc);
  return next_pc;
}

insn_func_t plain_wrapper_for(const processor_t &processor, insn_t insn) {
  constexpr insn_func_t wrappers[][3] = {
      {run_and_report<uint32_t, 2>, run_and_report<uint32_t, 4>, run_and_report<uint32_t, 0>},
      {run_and_report<uint64_t, 2>, run_and_report<uint64_t, 4>, run_and_report<uint64_t, 0>}};
  return wrappers[processor.get_xlen() == 64][insn.length() == 2 ? 0 : insn.length() == 4 ? 1 : 2];
}

reg_t keep_operand_and_run(processor_t *processor, insn_t insn, reg_t pc) {
  hart &self = hart_of(processor);
  self.block.operand = self.block.x[insn.rs1()];
  self.block.flags |= RVPROF_HAS_OPERAND;
  return plain_wrapper_for(*processor, insn)(processor, insn, pc);
}

/* A CSR instruction may overwrite the register that it writes to the CSR. */
insn_func_t wrapper_for(const processor_t &processor, insn_t insn) {
  constexpr insn_bits_t opcode = 0x7f, system = 0x73;
  return (insn.bits() & opcode) == system && insn.rd() && insn.rd() == insn.rs1()
             ? keep_operand_and_run
             : plain_wrapper_for(processor, insn);
}

[[gnu::noinline]] reg_t switch_and_run(processor_t *processor, insn_t insn, reg_t pc) {
  switch_to(processor);
  return wrapper_for(*processor, insn)(processor, insn, pc);
}

/* The block is cut where the trap struck. An exception's instruction is reported as trapping. */
void on_trap(processor_t &processor, const rvp::trap &trap) {
  hart &self = hart_of(&processor);
  if (!self.is_placed) return;
  report_any(self, trap.epc, trap.epc);
  if (trap.is_exception) {
    uint8_t *bytes = &self.code[trap.epc % cached_bytes];
    if (trap.is_of_fetch)
      std::memset(bytes, 0, 2); /* The cache was flushed, so nothing needs them. */
    self.block.flags |= RVPROF_TRAP;
    report_any(self, trap.epc + static_cast<reg_t>(insn_length(bytes[0])), trap.vector);
  }
  self.block.pc = trap.vector & self.xlen_mask;
  self.block.flags = RVPROF_INTR | (trap.has_cause ? RVPROF_HAS_CAUSE : 0);
  self.block.cause = trap.cause;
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
  return {insn.bits(),
          real.func(static_cast<int>(xlen), processor.extension_enabled('E'),
                    processor.get_log_commits_enabled()),
          is_custom || rvp_ends_block(static_cast<uint32_t>(insn.bits()), xlen)};
}

/* Keeps an instruction's bytes. Any other cached instruction whose bytes lay there must be fetched
 * again. */
void keep_bytes(hart &self, decode_cache &cache, insn_t insn, reg_t pc) {
  constexpr reg_t longest = sizeof(insn_bits_t);
  insn_bits_t bits = to_le(insn.bits());
  auto length = static_cast<reg_t>(insn.length());
  std::memcpy(&self.code[pc % cached_bytes], &bits, length);
  for (reg_t offset = 2; offset < longest; offset += 2) {
    icache_entry_t &before = cache[cache_index(pc - offset)];
    if (static_cast<reg_t>(before.data.insn.length()) > offset) before.tag = ~reg_t{0};
    if (offset < length) cache[cache_index(pc + offset)].tag = ~reg_t{0};
  }
}

reg_t catch_all(processor_t *processor, insn_t insn, reg_t pc) {
  hart &self = hart_of(processor);
  /* Debug mode jumps without a trace, and runs uncached. */
  bool is_debugged = processor->get_state()->debug_mode;
  if (!self.is_placed || is_debugged) self.block.pc = pc & self.xlen_mask;
  if (!self.is_placed) rvp::watch_traps(*processor, on_trap, on_reset_or_end);
  self.is_placed = true;

  known_word &known = self.words[insn.bits() * 0x9e3779b97f4a7c15 >> 50];
  if (!known.run || known.word != insn.bits()) known = decode_past_catch_all(*processor, insn);
  decode_cache &cache = cache_of(*processor->get_mmu());
  keep_bytes(self, cache, insn, pc);
  bool is_at_edge = pc % cached_bytes + static_cast<reg_t>(insn.length()) >= cached_bytes;
  insn_func_t run =
      known.ends_block || is_at_edge || is_debugged ? wrapper_for(*processor, insn) : known.run;
  self.wrapped[cache_index(pc)] = known.run;
  cache[cache_index(pc)].data.func = run;
  return run(processor, insn, pc);
}

} // namespace

void rvp::watch(processor_t &processor, rvprof *profiler) {
  running = (harts[&processor] = std::make_unique<hart>()).get();
  running->processor = &processor;
  running->xlen_mask = ~reg_t{0} >> (64 - processor.get_xlen());
  running->block.size = sizeof running->block;
  running->block.hart = processor.get_id();
  running->block.xlen = processor.get_xlen();
  running->block.x = &processor.get_state()->XPR[0];
  destination = profiler;

  /* Two, since Spike makes the one for 16-bit words illegal while misa has those switched off. */
  insn_func_t run = catch_all;
  std::vector<insn_desc_t> &list = custom_instructions(processor);
  for (insn_bits_t low_bits : {0U, 3U})
    list.insert(list.begin(), {low_bits, low_bits, run, run, run, run, run, run, run, run});
  processor.build_opcode_map();
}

bool rvp::reached_limit() { return limit_reached; }
