#include "spike_plugin/queue.h"

extern "C" {
#include "session/guest.h"
}

namespace rvp::queue {
namespace {

constexpr size_t chunk_size = chunk_entries + longest_call;
plain_block ring[chunk_count * chunk_size];
void (*read_all)();

plain_block *start_of(size_t chunk) { return ring + chunk % chunk_count * chunk_size; }
size_t chunk_of(const plain_block *place) { return static_cast<size_t>(place - ring) / chunk_size; }

/* The first entry that is unread. Its chunk is not to be started anew. */
std::atomic<const plain_block *> head = ring;

void write_from(plain_block *start) {
  writing.chunk_end = start + chunk_entries;
  writing.tail.store(start, std::memory_order_release);
}

} // namespace

void open(void (*catch_up)()) {
  read_all = catch_up;
  write_from(ring);
}

uint64_t start_next_chunk(uint64_t result) {
  plain_block *next = start_of(chunk_of(writing.chunk_end) + 1);
  auto is_full = [&] { return chunk_of(head) == chunk_of(next); };
  rvp_demands_wake();
  if (is_full() && rvp_guest_enter()) {
    if (is_full()) read_all(); /* rvprof's thread has had no core. */
    rvp_guest_leave();
  }
  write_from(next);
  return result;
}

void read(void (*take)(const plain_block *, const plain_block *)) {
  const plain_block *tail = writing.tail.load(std::memory_order_acquire);
  while (chunk_of(head) != chunk_of(tail)) {
    take(head, start_of(chunk_of(head)) + chunk_entries);
    head = start_of(chunk_of(head) + 1);
  }
  take(head, tail);
  head = tail;
}

} // namespace rvp::queue
