/* Reports what a hart of Spike retires, block by block. */
#pragma once
#include "rvprof.h"

class processor_t;

namespace rvp {

/* Sends the hart's instructions to the guest session's profiler. Throws std::bad_alloc. */
void watch(processor_t &processor, rvprof *profiler);

/* Whether the profiler has answered RVPROF_DONE. */
bool reached_limit();

} // namespace rvp
