#include "live/pacer.h"

#include <fcntl.h>
#include <time.h>

enum {
  WANTED_CAPACITY = 1 << 20, /* The most that Linux grants a user by default. */
  SHORTEST_REST_NS = 1 << 14,
  LONGEST_REST_NS = 1 << 23,
  SLOW_REST_NS = 1 << 20,
  STDIO_BLOCK = 512,
  TRICKLES_TO_BE_SURE = 8
};

void rvp_pacer_begin(struct rvp_pacer *pacer, int descriptor) {
  (void)fcntl(descriptor, F_SETPIPE_SZ, WANTED_CAPACITY);
  int capacity = fcntl(descriptor, F_GETPIPE_SZ);
  *pacer = (struct rvp_pacer){.capacity = capacity > 0 ? (size_t)capacity : 0,
                              .rest_ns = SHORTEST_REST_NS};
}

void rvp_pacer_note_read(struct rvp_pacer *pacer, size_t asked, size_t got) {
  pacer->gathered += got;
  pacer->emptied = pacer->capacity && got < asked;
}

void rvp_pacer_rest(struct rvp_pacer *pacer) {
  if (!pacer->emptied) return;
  if (pacer->rest_ns >= SLOW_REST_NS && pacer->trickles + pacer->blocks < 1000)
    *(pacer->gathered % STDIO_BLOCK ? &pacer->trickles : &pacer->blocks) += 1;
  if (pacer->gathered < pacer->capacity / 8 && pacer->rest_ns < LONGEST_REST_NS)
    pacer->rest_ns *= 2;
  else if (pacer->gathered > pacer->capacity / 2 && pacer->rest_ns > SHORTEST_REST_NS)
    pacer->rest_ns /= 2;
  pacer->gathered = 0;
  pacer->emptied = false;
  (void)nanosleep(&(struct timespec){.tv_nsec = pacer->rest_ns}, NULL);
}

bool rvp_pacer_sees_no_buffering(const struct rvp_pacer *pacer) {
  return pacer->trickles >= TRICKLES_TO_BE_SURE && pacer->trickles > 2 * pacer->blocks;
}
