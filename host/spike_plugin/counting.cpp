#include "spike_plugin/counting.h"

#include <cstring>

extern "C" {
#include "session/guest.h"
}

namespace rvp {
namespace {

/* These are used inside rvp_guest_enter, on a cache line that Spike's thread otherwise leaves. */
struct alignas(64) {
  rvprof *profiler;
  counted_hart *hart;
  bool is_done;
} reader;

/* Spike's thread's. */
struct {
  uint64_t instructions; /* 0 for none. */
  uint64_t least_left;
  bool is_passed;
} limit;

void take(const queue::plain_block *next, const queue::plain_block *end) {
  while (next < end) {
    if (next->next_pc % 2) {
      const auto *call = reinterpret_cast<const queue::call *>(next);
      next = call->run(call);
    } else {
      next = reader.hart->end_blocks(next, end);
    }
  }
}

} // namespace

counted_hart::counted_hart(uint32_t id, uint32_t xlen) : xlen_mask(UINT64_MAX >> (64 - xlen)) {
  block.size = sizeof block;
  block.hart = id;
  block.xlen = xlen;
  block.x = x.data();
}

void counted_hart::select() { reader.hart = this; }

void counted_hart::keep_code(uint64_t pc, uint64_t bytes, size_t length) {
  std::memcpy(&code[pc % kept_code_bytes], &bytes, length);
}

void counted_hart::start_at(uint64_t pc) { block.pc = pc & xlen_mask; }

void counted_hart::keep_operand(uint64_t operand) {
  block.operand = operand;
  block.flags |= RVPROF_HAS_OPERAND;
}

void counted_hart::count(rvprof *profiler, uint64_t length, uint64_t next_pc) {
  block.length = static_cast<uint32_t>(length);
  block.next_pc = next_pc &= xlen_mask;
  block.code = &code[block.pc % kept_code_bytes];
  if (length > longest_block) [[unlikely]] {
    block.flags = RVPROF_AFTER_GAP; /* Something that the plugin cannot see has set the pc. */
  } else {
    if (rvp_profiler_retire_block(profiler, &block) == RVPROF_DONE) [[unlikely]]
      reader.is_done = true;
    /* The tracker loads them together with the hart, which a fresh store would stall. */
    if (block.flags) [[unlikely]]
      block.flags = 0;
  }
  block.pc = next_pc;
}

const queue::plain_block *counted_hart::end_blocks(const queue::plain_block *next,
                                                   const queue::plain_block *end) {
  x[2] = rvp_unknown_sp;
  for (rvprof *profiler = reader.profiler; next < end && next->next_pc % 2 == 0; next++)
    count(profiler, (next->end & xlen_mask) - block.pc, next->next_pc);
  return next;
}

void counted_hart::end_block(uint64_t end, uint64_t next_pc, const registers &after) {
  x = after;
  if ((end & xlen_mask) != block.pc) count(reader.profiler, (end & xlen_mask) - block.pc, next_pc);
}

/* The block is cut where the trap struck. An exception's instruction is reported as trapping. */
void counted_hart::take_trap(const trap &taken, const registers &after) {
  end_block(taken.epc, taken.epc, after);
  if (taken.is_exception) {
    block.flags |= RVPROF_TRAP;
    /* Of a longer word, as Spike takes 0xffffffff for, a record has room for only 32 bits. */
    count(reader.profiler, code[taken.epc % kept_code_bytes] % 4 == 3 ? 4 : 2, taken.vector);
  }
  start_at(taken.vector);
  block.flags = RVPROF_INTR | (taken.has_cause ? RVPROF_HAS_CAUSE : 0);
  block.cause = taken.cause;
}

void count_into(rvprof *profiler) {
  reader.profiler = profiler;
  limit.least_left = limit.instructions = rvp_profiler_options(profiler)->max_instructions;
  queue::open(catch_up);
}

void catch_up() { queue::read(take); }

bool has_passed_limit(uint64_t most_retired) {
  if (most_retired <= limit.least_left) {
    limit.least_left -= most_retired;
  } else if (limit.instructions && rvp_guest_enter()) {
    catch_up();
    limit.least_left = limit.instructions - rvp_profiler_progress(reader.profiler).instructions;
    limit.is_passed = reader.is_done;
    rvp_guest_leave();
  }
  return limit.is_passed;
}

} // namespace rvp
