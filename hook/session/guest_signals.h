/* Holds back the host's signals until the profile is safe, then lets each take its usual course. */
#pragma once
#include <stdbool.h>

/* What the signals that are held back ask for. A later one includes the earlier. */
enum rvp_demand { RVP_NO_DEMAND, RVP_DEMAND_SNAPSHOT, RVP_DEMAND_END };

/* Puts rvprof's handlers in front of the host's. `wake` is called from them. */
void rvp_signals_start(void (*wake)(void));

/* The next three are for one thread, which has all signals blocked. */

/* Gets in front again of any handler that the host has installed since. */
void rvp_signals_renew(void);

/* Takes up the signals that have arrived. Meet the demand, then release them. */
enum rvp_demand rvp_signals_collect(void);
void rvp_signals_release(void);

/* From now on, signals pass straight through. Safe in a forked child. */
void rvp_signals_stop(void);
