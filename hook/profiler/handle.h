/* What a handle holds. */
#pragma once
#include "export/folder.h"
#include "profiler/headroom.h"
#include "track/state.h"

struct rvprof {
  struct rvp_tracker tracker;
  struct rvp_options options;
  struct rvp_image *image; /* NULL until it is open. */
  struct rvp_folder folder;
  struct rvp_stream *stream; /* Or NULL. */
  struct rvp_headroom headroom;
  struct rvp_error error;
  bool is_counter_fed[RVP_MAX_COUNTERS]; /* Even if only with zeros. */
};
