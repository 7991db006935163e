/* Finds the names nearest to a mistyped one. */
#pragma once
#include <stddef.h>

enum { RVP_SUGGESTIONS = 3 };

/* Set `typed`, zero the rest, and offer each real name. The names must outlive this. */
struct rvp_suggester {
  const char *typed;
  const char *names[RVP_SUGGESTIONS]; /* Nearest first; NULL where too few were near. */
  size_t distances[RVP_SUGGESTIONS];
  char text[512];
};

void rvp_suggest_offer(struct rvp_suggester *suggester, const char *name);

/* "; did you mean A or B?", with `prefix` before each name, or "" if none was near. */
const char *rvp_suggest_text(struct rvp_suggester *suggester, const char *prefix);
