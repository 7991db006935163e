/* Signals only set flags here; the run notices them within a few milliseconds. */
#pragma once

/* SIGUSR1 asks for a snapshot; SIGINT, SIGTERM and SIGHUP ask to stop; a closed pipe or a file size
 * limit fails a write instead of ending the process. Other programs start with the defaults. */
void rvp_catch_signals(void);

/* The name of the first signal that asked to stop, or NULL. */
const char *rvp_stop_signal(void);
