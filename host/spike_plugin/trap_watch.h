/* Sees each trap that a hart of Spike takes, at the moment that it does. */
#pragma once
#include <cstdint>

class processor_t;

namespace rvp {

struct trap {
  uint64_t epc, vector;
  uint64_t cause;    /* With bit 63 set for an interrupt, whatever XLEN is. */
  bool has_cause;    /* Entering debug mode has none. */
  bool is_exception; /* The instruction at `epc` raised it. */
  bool is_of_fetch;  /* That instruction could not even be fetched. */
};

/* The watch lasts until the hart is reset or destroyed, and then calls `on_end`. */
void watch_traps(processor_t &processor, void (*on_trap)(processor_t &, const trap &),
                 void (*on_end)(processor_t &));

} // namespace rvp
