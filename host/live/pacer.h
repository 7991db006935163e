/* Spaces out the reads of a pipe. A reader that always waits makes each of the writer's writes pay
 * for waking it, and Spike's unbuffered log takes seven writes a line. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Zeroed, it never rests. */
struct rvp_pacer {
  size_t capacity; /* The pipe's. */
  size_t gathered; /* Bytes since the last rest. */
  long rest_ns;
  bool emptied;
  unsigned trickles, blocks; /* How a slow writer's bytes came. */
};

/* If the descriptor is a pipe, enlarges it and starts pacing. */
void rvp_pacer_begin(struct rvp_pacer *pacer, int descriptor);

void rvp_pacer_note_read(struct rvp_pacer *pacer, size_t asked, size_t got);

/* If the last read emptied the pipe, sleeps while a part of it fills. */
void rvp_pacer_rest(struct rvp_pacer *pacer);

/* The writer is slow, and does not write in blocks as stdio would. */
bool rvp_pacer_sees_no_buffering(const struct rvp_pacer *pacer);
