/* Counts records on a second thread while this one reads on. Each takes about half of the time.
 * The profiler is that thread's from rvp_counter_add until rvp_counter_settle. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "rvprof.h"

struct rvp_counter;

/* NULL if the memory or the thread cannot be had. */
struct rvp_counter *rvp_counter_new(rvprof *profiler);

void rvp_counter_add(struct rvp_counter *counter, const struct rvprof_record *records,
                     size_t count);

/* These two accept NULL. Both return when every record has been counted. */
void rvp_counter_settle(struct rvp_counter *counter);
void rvp_counter_free(struct rvp_counter *counter);
