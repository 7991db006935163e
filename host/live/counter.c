#include "live/counter.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

/* A block takes far longer to fill than a thread takes to wake. */
enum { BLOCKS = 8, BLOCK_RECORDS = 8192 };

struct block {
  size_t count; /* A block that is handed over empty ends the thread. */
  struct rvprof_record records[BLOCK_RECORDS];
};

struct rvp_counter {
  rvprof *profiler;
  pthread_t thread;
  sem_t filled, emptied;
  unsigned filling, handed_over; /* The latter have not yet been seen to come back. */
  struct block blocks[BLOCKS];
};

static void wait_for(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0) {
  } /* A signal interrupts it. */
}

static void count_block(rvprof *profiler, struct block *block) {
  for (size_t i = 0, count = block->count; i < count; i++)
    rvprof_retire(profiler, &block->records[i]);
  block->count = 0;
}

static void *count_blocks(void *context) {
  struct rvp_counter *counter = context;
  for (unsigned next = 0;; next = (next + 1) % BLOCKS) {
    wait_for(&counter->filled);
    if (!counter->blocks[next].count) return NULL;
    count_block(counter->profiler, &counter->blocks[next]);
    (void)sem_post(&counter->emptied);
  }
}

struct rvp_counter *rvp_counter_new(rvprof *profiler) {
  struct rvp_counter *counter = calloc(1, sizeof *counter);
  if (!counter) return NULL;
  counter->profiler = profiler;
  if (sem_init(&counter->filled, 0, 0) == 0 && sem_init(&counter->emptied, 0, 0) == 0 &&
      pthread_create(&counter->thread, NULL, count_blocks, counter) == 0)
    return counter;
  free(counter);
  return NULL;
}

static void take_back(struct rvp_counter *counter, unsigned leave) {
  for (; counter->handed_over > leave; counter->handed_over--) wait_for(&counter->emptied);
}

void rvp_counter_add(struct rvp_counter *counter, const struct rvprof_record *records,
                     size_t count) {
  while (count) {
    struct block *block = &counter->blocks[counter->filling];
    size_t room = BLOCK_RECORDS - block->count, part = count < room ? count : room;
    memcpy(block->records + block->count, records, part * sizeof *records);
    block->count += part;
    if (part < room) return;
    records += part;
    count -= part;

    (void)sem_post(&counter->filled);
    counter->handed_over++;
    counter->filling = (counter->filling + 1) % BLOCKS;
    take_back(counter, BLOCKS - 1);
  }
}

void rvp_counter_settle(struct rvp_counter *counter) {
  if (!counter) return;
  take_back(counter, 0);
  count_block(counter->profiler, &counter->blocks[counter->filling]);
}

void rvp_counter_free(struct rvp_counter *counter) {
  if (!counter) return;
  rvp_counter_settle(counter);
  (void)sem_post(&counter->filled);
  (void)pthread_join(counter->thread, NULL);
  free(counter);
}
