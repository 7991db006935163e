/* What the columns of a table without a header seem to be, from how their numbers move. */
#pragma once
#include "readers/columns.h"

struct rvp_column_guess {
  struct rvp_layout layout; /* It has no columns if none looks like a pc. */
  unsigned rows;            /* That have such a pc. */
  bool
      has_further_number; /* Most of those have one that is neither the pc nor the word after it. */
  bool first_counts;      /* The first column is decimal and never falls. */
};

/* `image` may be NULL. */
struct rvp_column_guess rvp_guess_columns(struct rvp_text lines, const struct rvp_image *image);
