/* The call tree as people see it: [hart N] above the roots if there are several harts, inlined
 * frames expanded, and calls to one function from one frame merged whatever their call sites. */
#pragma once
#include "profile/profile.h"

struct rvp_view_frame {
  const char *name;  /* Lasts as long as both the view and the profile. */
  uint32_t function; /* Or RVP_NONE for frame 0 and for [hart N]. */
  uint32_t parent;   /* RVP_NONE for frame 0. */
  uint32_t end;      /* One past its last descendant. */
  uint32_t depth;    /* 0 for frame 0. */
  uint64_t calls;    /* 0 if inlined. */
  bool inlined;
};

/* Frames are in depth-first order, siblings by name. Frame 0, "all", stands above every root and
 * holds the totals. A frame may have no cost in some metric, or in any. The children of `f` are:
 *   for (child = f + 1; child < frames[f].end; child = frames[child].end) */
struct rvp_view {
  struct rvp_view_frame *frames;
  uint32_t frame_count, metric_count;
  uint32_t max_depth;
  uint64_t *self, *total; /* See rvp_view_self and rvp_view_total. */
  char (*hart_names)[sizeof "[hart 4294967295]"];
  bool is_borrowed; /* From the profile. */
};

/* False without memory. Free the view either way. */
bool rvp_view_build(struct rvp_view *view, const struct rvp_profile *profile);
void rvp_view_free(struct rvp_view *view);

/* Builds a view that the profile owns, unless it has one. rvp_view_build then only borrows that, so
 * the profile's tree must not change any more. False without memory. */
bool rvp_view_keep(struct rvp_profile *profile);

static inline const uint64_t *rvp_view_self(const struct rvp_view *view, uint32_t frame) {
  return &view->self[(size_t)frame * view->metric_count];
}

static inline const uint64_t *rvp_view_total(const struct rvp_view *view, uint32_t frame) {
  return &view->total[(size_t)frame * view->metric_count];
}
