/* Holds back the host's signals until the profile is safe, then lets each take its usual course.
 *
 * One handler is installed once, in front of whatever the host has at that time. It makes a demand
 * of the writer thread. After a crash or a raise(), it waits for that to be met. A signal from
 * outside may strike anywhere, as inside malloc or in the middle of a record, so then it returns at
 * once, and the writer sends the signal again afterwards. */
#pragma once

void rvp_signals_start(void);

/* Gives this thread a stack for the handler, unless it has one, so that it survives an overflow. */
void rvp_signals_guard_thread(void);

/* The first signal that asked the run to stop, or 0. */
int rvp_signals_stopper(void);

/* For a host's handler that does not stop the run after all. */
void rvp_signals_forget_stopper(void);

/* For the writer, which has all signals blocked. It collects before it takes the demands, and sends
 * those signals again when it has met them. */
void rvp_signals_collect(void);
void rvp_signals_resend(void);

/* From now on, signals pass straight through. Safe in a forked child. */
void rvp_signals_stop(void);
