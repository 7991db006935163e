/* What the user says of a waveform: --scope and --signals. */
#pragma once
#include "options/options.h"
#include "readers/scan.h"

/* What a signal is read as. */
enum rvp_role {
  RVP_ROLE_PC,
  RVP_ROLE_VALID,
  RVP_ROLE_INSN,
  RVP_ROLE_TRAP,
  RVP_ROLE_INTR,
  RVP_ROLE_RD,
  RVP_ROLE_WDATA,
  RVP_ROLE_WRITES,
  RVP_CHANNEL_ROLES, /* Each channel has those above, and a hart those below. */
  RVP_ROLE_CLOCK = RVP_CHANNEL_ROLES,
  RVP_ROLE_RESET,
  RVP_ROLE_HART,
  RVP_ROLE_REQUESTS,
  RVP_ROLE_PENDING, /* These two add to the requests. No flag names them. */
  RVP_ROLE_SERVED,
  RVP_ROLE_COUNTER, /* The first of --counters. */
  RVP_ROLES = RVP_ROLE_COUNTER + RVP_MAX_COUNTERS
};

enum { RVP_MOST_ASSIGNMENTS = 80, RVP_MOST_SCOPES = 256 };

/* A name and what stands in brackets at its end. A single index is a range of one. */
struct rvp_indexed_name {
  struct rvp_text base;
  unsigned count; /* Of more than two brackets, the first stay in `base`. */
  struct rvp_brackets {
    uint32_t left, right;
    bool is_range;
  } brackets[2];
};

struct rvp_indexed_name rvp_split_indices(struct rvp_text name);

/* One ROLE=NAME. */
struct rvp_assignment {
  struct rvp_text role_name;
  enum rvp_role role;
  struct rvp_indexed_name name;
  bool is_inverted;
  bool is_tied, level; /* NAME was 0 or 1. */
};

/* Zeroed, it asks for nothing. Its texts point into the flags' values. */
struct rvp_wave_request {
  unsigned scope_count, assignment_count, counter_count;
  const char *scopes[RVP_MOST_SCOPES];
  struct rvp_assignment assignments[RVP_MOST_ASSIGNMENTS];
  const char *counters[RVP_MAX_COUNTERS];
};

bool rvp_request_scope(struct rvp_wave_request *request, const char *path, struct rvp_error *error);
bool rvp_request_signals(struct rvp_wave_request *request, const char *list,
                         struct rvp_error *error);

/* Gives each assignment its role, once the names of the counters are known. */
bool rvp_resolve_roles(struct rvp_wave_request *request, const struct rvp_options *options,
                       struct rvp_error *error);

/* How many assignments a role has. */
unsigned rvp_count_assigned(const struct rvp_wave_request *request, enum rvp_role role);
