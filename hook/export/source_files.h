/* The text of source files, each read when a line of it is first wanted. */
#pragma once
#include "support/map.h"

/* A listing shows the lines that did not run between those that did, up to this many. */
enum { RVP_LONGEST_SOURCE_GAP = 8 };

/* Zeroed but for `folders`, it is empty. */
struct rvp_source_files {
  const char **folders; /* Where to look for files that have moved. */
  uint32_t folder_count;
  struct rvp_source_file *files;
  uint32_t file_count;
  struct rvp_map index;
  const char *first_missing; /* A path that could not be read, or NULL. */
  bool out_of_memory;
};

/* A printable line without its indentation, or "" if it cannot be had. Paths are a profile's texts.
 */
const char *rvp_source_line(struct rvp_source_files *sources, const char *path, uint32_t number);

/* Afterwards, files are read anew. */
void rvp_source_files_free(struct rvp_source_files *sources);
