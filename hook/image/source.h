/* Source positions and inlining, from DWARF. These allocate: use them only to write a profile.
 * Strings last as long as the image, or until a call fails. Missing or damaged DWARF is no failure;
 * lack of memory is. */
#pragma once
#include "image/image.h"

enum rvp_origin { RVP_ORIGIN_USER, RVP_ORIGIN_LIBRARY, RVP_ORIGIN_RUNTIME };

struct rvp_declaration {
  const char *symbol; /* The linkage name if there is one, else the plain name. */
  const char *file;   /* "" if unknown. Without DWARF, a static function has its FILE symbol. */
  uint32_t line;      /* 0 if unknown. */
  enum rvp_origin origin;
};

struct rvp_source_frame {
  struct rvp_declaration inlined; /* The function inlined here; unset in the first frame. */
  const char *file;               /* Where this frame stands: the line of the instruction in the */
  uint32_t line;                  /* last frame, and of the inlined call in the others. */
};

bool rvp_source_declaration(struct rvp_image *image, uint32_t symbol,
                            struct rvp_declaration *declaration);

/* The frames at a run-time address: the out-of-line function first, then what is inlined into it.
 * There is at least one. They last until the next call. */
bool rvp_source_frames(struct rvp_image *image, uint64_t pc, const struct rvp_source_frame **frames,
                       uint32_t *count);
