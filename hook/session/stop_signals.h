/* The signals by which a person or a batch scheduler stops a run, whatever its source. */
#pragma once
#include <signal.h>

#define RVP_STOP_SIGNALS SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGUSR2
