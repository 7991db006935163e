/* Harts and their clocks. */
#pragma once
#include "rvprof.h"
#include "track/state.h"

/* Makes the record's hart the latest, adding it if it is new. False if there are too many. */
bool rvp_harts_select(struct rvp_tracker *tracker, const struct rvprof_record *record);

/* The cycles since the hart's previous record. Its time stands still until they are spent. */
uint64_t rvp_harts_take_gap(struct rvp_tracker *tracker, const struct rvprof_record *record);
