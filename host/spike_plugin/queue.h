/* A ring that carries what Spike has run from its thread to whichever has entered the guest
 * session, usually rvprof's own. An entry can be read from the moment that it is appended, so a
 * Spike that hangs or crashes holds nothing back. */
#pragma once
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

namespace rvp::queue {

/* The usual entry: a block that starts where the last one led. */
struct plain_block {
  uint64_t next_pc; /* If it is odd, a `call` lies here instead. */
  uint64_t end;
};

/* Anything else. Its closure follows it. */
struct call {
  uint64_t odd;
  const plain_block *(*run)(const call *); /* Returns the next entry. */
};

/* The reader is woken for each chunk. A call may overrun the end of one. */
constexpr size_t chunk_count = 8, chunk_entries = size_t{1} << 15, longest_call = 32;

/* A cache line of its own, since Spike's thread stores to it for every block. */
struct alignas(64) writing_position {
  std::atomic<plain_block *> tail;
  const plain_block *chunk_end;
};
inline writing_position writing;

/* The rest is for Spike's thread, except `read`. `catch_up` must read all that there is. */
void open(void (*catch_up)());

/* Waits if the ring is full, unless the session has ended. This and the next two pass a result
 * through, so that a wrapper need keep nothing across them. */
uint64_t start_next_chunk(uint64_t result);

inline uint64_t publish(plain_block *tail, uint64_t result = 0) {
  writing.tail.store(tail, std::memory_order_release);
  if (tail >= writing.chunk_end) [[unlikely]]
    return start_next_chunk(result);
  return result;
}

inline uint64_t append(plain_block block) {
  plain_block *tail = writing.tail.load(std::memory_order_relaxed);
  *tail = block;
  return publish(tail + 1, block.next_pc);
}

/* Has the reader call a copy of `closure` in its turn. */
template <typename Closure> void defer(const Closure &closure) {
  constexpr size_t entries = 1 + (sizeof closure + sizeof(plain_block) - 1) / sizeof(plain_block);
  static_assert(entries <= longest_call && std::is_trivially_copyable_v<Closure>);
  plain_block *tail = writing.tail.load(std::memory_order_relaxed);
  new (tail) call{1, [](const call *self) {
                    (*reinterpret_cast<const Closure *>(self + 1))();
                    return reinterpret_cast<const plain_block *>(self) + entries;
                  }};
  new (tail + 1) Closure(closure);
  publish(tail + entries);
}

/* Gives all that is unread to `take`, in stretches. Each holds whatever starts before `end`. Use it
 * inside rvp_guest_enter. */
void read(void (*take)(const plain_block *first, const plain_block *end));

} // namespace rvp::queue
