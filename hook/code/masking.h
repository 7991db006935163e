/* Whether a hart would take an interrupt. The stack rules find it, and the counters time it. */
#pragma once

/* A hart starts masked. */
enum rvp_masking { RVP_MASKED, RVP_UNMASKED, RVP_MASKING_UNKNOWN };
