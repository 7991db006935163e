/* The commands of rvprof. Each has a file of its own and a row in main.c. */
#pragma once
#include "support/error.h"

/* argv[0] is the command's name. A command prints its own help and errors, and returns the exit
 * status. main checks that standard output was written. */
typedef int rvp_command(int argc, char **argv);

rvp_command rvp_top_command, rvp_export_command, rvp_annotate_command;
