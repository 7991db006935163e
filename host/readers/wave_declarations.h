/* Of all that a dump declares, the variables whose names say that they may be needed. */
#pragma once
#include "readers/wave_request.h"

/* Why a variable is kept. The first are those of RVFI, and equal their roles. */
enum rvp_wave_meaning {
  RVP_RVFI_MEANINGS = RVP_ROLE_WDATA + 1,
  RVP_MEANS_CLOCK = RVP_RVFI_MEANINGS,
  RVP_MEANS_RESET_LOW,
  RVP_MEANS_HART,
  RVP_PICORV32_IRQ,
  RVP_PICORV32_PENDING,
  RVP_PICORV32_EOI,
  RVP_IBEX_SLEEP,
  RVP_IBEX_SOFTWARE,
  RVP_IBEX_TIMER,
  RVP_IBEX_EXTERNAL,
  RVP_IBEX_FAST,
  RVP_IBEX_NMI,
  RVP_IBEX_FETCH_STALL,
  RVP_IBEX_DATA_STALL,
  RVP_MEANS_ASSIGNED /* Plus the index of its assignment. */
};

enum {
  RVP_MOST_VARIABLES = 1 << 15,
  RVP_LONGEST_WAVE_NAME = 4096,
  RVP_DEEPEST_SCOPE = 256,
  RVP_WIDEST_VARIABLE = 1 << 24
};

/* What stands for a variable in the dump's changes. */
struct rvp_wave_code {
  uint64_t hash;
  char start[2]; /* With a line end if it has one character. */
};

static inline uint64_t rvp_hash_bytes(struct rvp_text text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (; text.at < text.end; text.at++) hash = (hash ^ (uint8_t)*text.at) * 0x100000001b3;
  return hash;
}

/* A whole signal, or a part: some of its bits, or an element if it is an array. */
struct rvp_wave_variable {
  struct rvp_wave_code code;
  const char *path; /* With its scopes, and without indices. */
  /* The stem is the path's start: its scopes with their dots, and any prefix before "rvfi_". */
  uint32_t stem_length;
  uint64_t path_hash, stem_hash;
  uint64_t likeness; /* Equal in instances of one module. */
  unsigned meaning;
  unsigned rank; /* Of two in one scope, the lower is the likelier. */
  bool is_element;
  uint32_t element, low_bit, width;
  uint32_t ascends_to; /* The index of its lowest bit if its range is like [0:31], or else 0. */
};

/* It starts zeroed. */
struct rvp_declarations {
  uint32_t count, depth;
  size_t path_length, names_length;
  struct rvp_open_scope {
    uint32_t count; /* These three are as they were before the scope opened. */
    size_t path_length, names_length;
    uint64_t likeness;
    bool is_needed;
  } scopes[RVP_DEEPEST_SCOPE + 1];
  char path[RVP_LONGEST_WAVE_NAME];
  struct rvp_wave_variable variables[RVP_MOST_VARIABLES];
  char names[RVP_MOST_VARIABLES * 96];
};

/* Those that return a text return NULL, or which limit the dump exceeds. */
const char *rvp_enter_scope(struct rvp_declarations *declared, struct rvp_text scope);
void rvp_leave_scope(struct rvp_declarations *declared);
const char *rvp_declare_variable(struct rvp_declarations *declared,
                                 const struct rvp_wave_request *request, struct rvp_text name,
                                 uint32_t width, struct rvp_wave_code code);

/* Whether a path ends in these whole names, in any letter case. */
bool rvp_path_ends_in(struct rvp_text path, struct rvp_text names);
