/* A file that replaces its predecessor atomically, and only if every write succeeded. */
#pragma once
#include <stdio.h>

#include "support/error.h"

struct rvp_output_file {
  FILE *stream; /* A failed write sticks to the stream, and fails the commit. */
  char *path, *temporary;
};

/* "-" is standard output. That, a pipe or a device is written directly. */
bool rvp_output_open(struct rvp_output_file *file, const char *path, struct rvp_error *error);

/* Closes the file. If `keep`, it takes the path's place; otherwise it is removed, and `error`
 * keeps the caller's reason. True if it was kept. */
bool rvp_output_close(struct rvp_output_file *file, bool keep, struct rvp_error *error);

/* Creates a folder and its parents, and proves that a file can be written in it. */
bool rvp_output_prepare_folder(const char *folder, struct rvp_error *error);
