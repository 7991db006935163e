/* A file that replaces its predecessor atomically, and only if every write succeeded. */
#pragma once
#include <stdio.h>

#include "support/error.h"

struct rvp_output_file {
  FILE *stream; /* A failed write sticks to the stream, and fails the commit. */
  char *path, *buffer;
  char *temporary; /* PATH.NUMBER.tmp, or NULL if the path is written directly. */
};

/* "-" is standard output. That, a pipe or a device is written directly. */
bool rvp_output_open(struct rvp_output_file *file, const char *path, struct rvp_error *error);

/* Finishing closes the stream, and committing then gives the file the path's place. Either discards
 * the file if it fails. */
bool rvp_output_finish(struct rvp_output_file *file, struct rvp_error *error);
bool rvp_output_commit(struct rvp_output_file *file, struct rvp_error *error);

/* Leaves the path as it was. The file may be zeroed, committed or discarded already. */
void rvp_output_discard(struct rvp_output_file *file);

/* If `keep`, finishes and commits the file; otherwise it is discarded, and `error` keeps the
 * caller's reason. True if it was kept. */
bool rvp_output_close(struct rvp_output_file *file, bool keep, struct rvp_error *error);

/* Removes a file, or empties one that a link points to. False with an errno if it stays. */
bool rvp_output_remove(const char *path);

/* Creates a folder and its parents, and proves that a file can be written in it. */
bool rvp_output_prepare_folder(const char *folder, struct rvp_error *error);
