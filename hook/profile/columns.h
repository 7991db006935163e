/* The figures of one function, under the names that profile.json, CSV and budgets share:
 *   name symbol file line address size category calls primitive_calls
 *   self_instructions total_instructions self_cycles total_cycles self_COUNTER total_COUNTER ipc
 *   time_self_ns time_total_ns
 *   completed_calls min_latency mean_latency max_latency p50_latency p95_latency p99_latency
 *   max_stack containment caller_count contained_in mix_integer mix_multiply ...
 *   max_latency_at max_elapsed max_elapsed_at max_interrupts_off max_duration
 *   cycles_by_cause.retiring cycles_by_cause.branch ... */
#pragma once
#include "profile/causes.h"
#include "profile/edges.h"
#include "profile/number.h"

#define RVP_CAUSE_PREFIX "cycles_by_cause."

enum rvp_value_type { RVP_TEXT, RVP_ADDRESS, RVP_INTEGER, RVP_REAL };

struct rvp_value {
  enum rvp_value_type type;
  bool known; /* If not, it is null in JSON and empty in CSV. */
  union {
    const char *text;
    uint64_t integer; /* Also an address. */
    double real;
  };
};

struct rvp_column {
  char *name;
  enum rvp_value_type type;
  bool absent; /* The profile lacks the cycles, causes or clock it needs: only profile.json lists
                  it. */
  unsigned figure, argument; /* Private. */
};

struct rvp_columns {
  const struct rvp_profile *profile;
  struct rvp_edges edges;
  struct rvp_causes causes;
  struct rvp_column *columns;
  uint32_t count;
  uint32_t first_cause; /* The columns from here on are one object in profile.json. */
  struct {
    const struct rvp_latency *duration; /* Of the traps that it handled, or NULL. */
  } *handlers;                          /* For each function. */
};

/* The profile must outlive them. False without memory. Free the columns either way. */
bool rvp_columns_build(struct rvp_columns *columns, const struct rvp_profile *profile);
void rvp_columns_free(struct rvp_columns *columns);

/* A column's index, or RVP_NONE. */
uint32_t rvp_columns_find(const struct rvp_columns *columns, const char *name);

struct rvp_value rvp_columns_value(const struct rvp_columns *columns, uint32_t column,
                                   uint32_t function);

/* Not known if the divisor is 0. */
struct rvp_value rvp_quotient(double dividend, uint64_t divisor);

/* A known value that is not text, as JSON and CSV spell it. */
struct rvp_number rvp_format_value(struct rvp_value value);

/* The same for arithmetic. A long double is wide enough for any count. */
static inline long double rvp_value_number(struct rvp_value value) {
  return value.type == RVP_REAL ? value.real : (long double)value.integer;
}

/* "user", "library", "runtime" and "trap_handler". */
extern const char *const rvp_category_names[RVP_CATEGORY_COUNT];
