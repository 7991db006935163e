/* Signals only set flags here; the run notices them within a few milliseconds. */
#pragma once
#include <stdbool.h>

/* SIGUSR1 asks for a snapshot, and RVP_STOP_SIGNALS ask to stop. A closed pipe or a file size limit
 * fails a write instead of ending the process. Other programs start with the defaults. */
void rvp_catch_signals(void);

bool rvp_is_stop_signal(int number);

/* The first signal that asked to stop, or 0. */
int rvp_stop_signal(void);
