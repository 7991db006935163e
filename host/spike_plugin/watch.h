/* Queues what a hart of Spike retires, block by block. */
#pragma once
#include "rvprof.h"

class processor_t;

namespace rvp {

/* Asks an open profiler which jumps it needs the registers of. Call it first. */
void prepare_to_watch(const rvprof *profiler);

/* Throws std::bad_alloc. */
void watch(processor_t &processor);

/* Queues what has run of the block that is open. For Spike's thread, between instructions. */
void report_open_block();

} // namespace rvp
