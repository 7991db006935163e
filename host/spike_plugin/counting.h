/* The far end of the queue, which makes blocks of its entries and counts them. */
#pragma once
#include <array>
#include <cstddef>
#include <cstdint>

#include "spike_plugin/queue.h"
#include "spike_plugin/trap_watch.h"

extern "C" {
#include "profiler/profiler.h"
}

namespace rvp {

using registers = std::array<uint64_t, 32>;

/* Code is kept by its address modulo this, which holds what a kernel runs most. */
constexpr size_t kept_code_bytes = size_t{1} << 18;
constexpr size_t longest_block =
    8192; /* Only a block's last instruction crosses a multiple of it. */

/* One hart, as of the entry that is being read. Spike's thread makes it, and from then on calls it
 * only through queue::defer. Addresses are as Spike has them: sign-extended on RV32. */
class alignas(64) counted_hart {
public:
  counted_hart(uint32_t id, uint32_t xlen);

  /* The queue's blocks are this hart's from here on. */
  void select();
  void keep_code(uint64_t pc, uint64_t bytes, size_t length);
  void start_at(uint64_t pc);
  void keep_operand(uint64_t operand);
  /* Counts the instructions up to `end`, if there are any. */
  void end_block(uint64_t end, uint64_t next_pc, const registers &after);
  void take_trap(const trap &taken, const registers &after);

  /* Counts the plain blocks from `next` on, and returns the first entry that is none, or `end`. */
  const queue::plain_block *end_blocks(const queue::plain_block *next,
                                       const queue::plain_block *end);

private:
  inline void count(rvprof *profiler, uint64_t length, uint64_t next_pc);

  uint64_t xlen_mask;
  rvprof_block block{}; /* Its pc is that of the first instruction not yet counted. */
  registers x{};        /* A plain block has old values, which nothing reads, and no sp. */
  std::array<uint8_t, kept_code_bytes + longest_block + RVP_BLOCK_PADDING> code{};
};

/* Opens the queue, before the session begins. */
void count_into(rvprof *profiler);

/* Counts all that is queued. Use it inside rvp_guest_enter. */
void catch_up();

/* For Spike's thread: whether the profiler has refused an instruction for max-instructions. At most
 * `most_retired` have retired since the last call. It waits for the counting only near the limit.
 */
bool has_passed_limit(uint64_t most_retired);

} // namespace rvp
