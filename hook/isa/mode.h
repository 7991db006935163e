#pragma once

/* Privilege modes, numbered as in mstatus.MPP. */
enum rvp_mode { RVP_USER_MODE = 0, RVP_SUPERVISOR_MODE = 1, RVP_MACHINE_MODE = 3 };
