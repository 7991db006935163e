/* Does for a dump what a bind file does for a design: finds each hart's signals, and connects them
 * to the sampler. */
#pragma once
#include "readers/wave_sampler.h"

/* Refuses the reading if that cannot be done. `ports` starts zeroed, and outlives the sampler. */
void rvp_wire_harts(struct rvp_sampler *sampler, struct rvp_wave_ports *ports,
                    const struct rvp_declarations *declared, const struct rvp_wave_request *request,
                    struct rvp_reading *reading);
