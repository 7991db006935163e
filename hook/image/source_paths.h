/* The paths of DWARF's source files, made absolute where the unit's folder is. */
#pragma once
#include <elfutils/libdw.h>

#include "support/map.h"

/* Zeroed, it is empty. It owns the paths that had to be joined. */
struct rvp_source_paths {
  char **joined;
  uint32_t count;
  struct rvp_map by_name; /* From the address of libdw's name. */
};

/* The path of a unit's file number, or "" if there is none. NULL without memory. */
const char *rvp_source_path(struct rvp_source_paths *paths, Dwarf_CU *unit, uint64_t number);

/* The position in a pair of attributes, or "" and 0. After LTO, they and their files may be another
 * unit's. False without memory. */
bool rvp_source_position(struct rvp_source_paths *paths, Dwarf_Die *die, unsigned file_attribute,
                         unsigned line_attribute, const char **file, uint32_t *line);

void rvp_source_paths_free(struct rvp_source_paths *paths);
