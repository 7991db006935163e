/* The formats that are described as data. */
#pragma once
#include "readers/described.h"

extern const struct rvp_description rvp_cv32e40p, rvp_cva6_log, rvp_veer, rvp_neorv32,
    rvp_rocket_commit, rvp_dromajo, rvp_qemu, rvp_execlog, rvp_gem5;

/* If the line shows a trace that cannot give a right profile: why not, and what to use. Or NULL. */
const char *rvp_why_unreadable(struct rvp_text line);
