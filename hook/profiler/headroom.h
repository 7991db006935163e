/* Address space that is set aside for writing the profile. Under `ulimit -v`, a run could otherwise
 * count for days and then find no memory to write with. It is never touched, so it takes none. */
#pragma once
#include "image/image.h"
#include "options/options.h"

/* Zeroed, it holds nothing. */
struct rvp_headroom {
  void *mapping;
  size_t size, wanted_size;
};

/* Sets aside enough for full tables. False if that cannot be had. */
bool rvp_headroom_reserve(struct rvp_headroom *headroom, const struct rvp_options *options,
                          const struct rvp_image *image);

/* Hands it to malloc, before a write or for good. */
void rvp_headroom_release(struct rvp_headroom *headroom);

/* After a write. It may get less than before, if malloc has kept some for the next write. */
void rvp_headroom_regain(struct rvp_headroom *headroom);
