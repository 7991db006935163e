/* What a handle holds. */
#pragma once
#include "track/state.h"

struct rvprof {
  struct rvp_tracker tracker;
  struct rvp_options options;
  struct rvp_image *image; /* NULL until it is open. */
  struct rvp_error error;
};
