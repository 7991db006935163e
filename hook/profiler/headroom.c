#include "profiler/headroom.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "profile/profile.h"

/* What a write may need, in bytes. Arrays grow by doubling, so these are above the usual. */
enum {
  FIXED = 80 << 20, /* Buffers, and the 64 MiB that glibc maps for a thread that allocates. */
  PER_FUNCTION = 1024,
  PER_CONTEXT = 256, /* With its frame in the view, and a pair of caller and callee. */
  PER_ADDRESS = 48,  /* A sample, and a location or an inlined frame. */
  PER_COST = 8,      /* Once for each metric of an address, and three times for a context's. */
  PER_ACCESS = 160,  /* With --data: a row for an address, and its share of the data. */
  PER_EVENT = 128,
  PER_ELF_BYTE = 2, /* Line tables and inlining, which are read when they are first needed. */
  SLACK = 24 << 20  /* Is not kept: a front end has yet to get its buffers and threads. */
};

static bool take(struct rvp_headroom *headroom, size_t size) {
  void *mapping = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return false;
  headroom->mapping = mapping;
  headroom->size = size;
  return true;
}

bool rvp_headroom_reserve(struct rvp_headroom *headroom, const struct rvp_options *options,
                          const struct rvp_image *image) {
  uint64_t costs = (uint64_t)(RVP_FIRST_COUNTER + options->counters.count) * PER_COST;
  uint64_t size = FIXED + (rvp_image_symbol_count(image) + options->max_unnamed) * PER_FUNCTION +
                  options->max_contexts * (PER_CONTEXT + 3 * costs) +
                  options->max_addresses * (PER_ADDRESS + costs) + options->max_events * PER_EVENT;
  if (options->data) size += options->max_addresses * PER_ACCESS;
  for (uint32_t i = 0; i < rvp_image_file_count(image); i++) {
    struct stat status;
    if (stat(rvp_image_file(image, i)->path, &status) == 0)
      size += (uint64_t)status.st_size * PER_ELF_BYTE;
  }
  if (size > SIZE_MAX - SLACK || !take(headroom, size + SLACK)) return false;
  rvp_headroom_release(headroom);
  headroom->wanted_size = size;
  return take(headroom, size);
}

void rvp_headroom_release(struct rvp_headroom *headroom) {
  if (headroom->mapping) (void)munmap(headroom->mapping, headroom->size);
  headroom->mapping = NULL;
}

void rvp_headroom_regain(struct rvp_headroom *headroom) {
  for (size_t size = headroom->wanted_size; !headroom->mapping && size > SLACK; size -= size / 4)
    (void)take(headroom, size);
}
