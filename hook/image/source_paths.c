#include "image/source_paths.h"

#include <dwarf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* libdw has put the unit's folder in front of the files that lie directly in it. */
static bool needs_folder(const char *name, const char *folder) {
  size_t length = strlen(folder);
  return *name != '/' && length && !(strncmp(name, folder, length) == 0 && name[length] == '/');
}

static const char *join(struct rvp_source_paths *paths, const char *folder, const char *name) {
  uint32_t *slot = rvp_map_slot(&paths->by_name, (uintptr_t)name, 0);
  if (!slot) return NULL;
  if (*slot == RVP_NONE) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) return NULL;
    if (!RVP_APPEND(paths->joined, paths->count, &path)) {
      free(path);
      return NULL;
    }
    *slot = paths->count - 1;
  }
  return paths->joined[*slot];
}

const char *rvp_source_path(struct rvp_source_paths *paths, Dwarf_CU *unit, uint64_t number) {
  Dwarf_Die die;
  Dwarf_Files *files;
  errno = 0;
  if (!dwarf_cu_die(unit, &die, NULL, NULL, NULL, NULL, NULL, NULL) ||
      dwarf_getsrcfiles(&die, &files, NULL) != 0)
    return errno == ENOMEM ? NULL : "";
  const char *name = dwarf_filesrc(files, number, NULL, NULL);
  if (!name || strcmp(name, "???") == 0) return ""; /* libdw's name for file 0 before DWARF 5. */
  Dwarf_Attribute attribute;
  const char *folder = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute));
  return folder && needs_folder(name, folder) ? join(paths, folder, name) : name;
}

bool rvp_source_position(struct rvp_source_paths *paths, Dwarf_Die *die, unsigned file_attribute,
                         unsigned line_attribute, const char **file, uint32_t *line) {
  Dwarf_Attribute attribute;
  Dwarf_Word number;
  bool known = dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &number) == 0;
  *line = known ? (uint32_t)number : 0;
  known = dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &number) == 0;
  *file = known ? rvp_source_path(paths, attribute.cu, number) : "";
  return *file != NULL;
}

void rvp_source_paths_free(struct rvp_source_paths *paths) {
  for (uint32_t i = 0; i < paths->count; i++) free(paths->joined[i]);
  free(paths->joined);
  rvp_map_free(&paths->by_name);
}
