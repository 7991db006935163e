/* Sees each instruction that a hart of Spike retires, as the commit log would show it. */
#pragma once
#include "rvprof.h"

class processor_t;

namespace rvp {

/* Sends the hart's instructions to the guest session's profiler. Throws std::bad_alloc. */
void watch(processor_t &processor, rvprof *profiler);

/* Whether rvprof_retire has answered RVPROF_DONE. */
bool reached_limit();

} // namespace rvp
