#include "image/debug_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static const char system_folder[] = "/usr/lib/debug";

struct search {
  const struct rvp_elf_file *file;
  struct rvp_elf_file *debug;
  const char *link; /* The name in .gnu_debuglink, or NULL. */
  GElf_Word crc;
  bool saw_another_build, out_of_memory;
};

/* objcopy and strip keep the build id, and tools that compress or shrink a debug file keep it too,
 * although they change the file's CRC. */
static bool fits(const struct search *search, const struct rvp_elf_file *debug) {
  if (*search->file->build_id && *debug->build_id)
    return strcmp(search->file->build_id, debug->build_id) == 0;
  return search->link && crc32_z(0, debug->bytes, debug->size) == search->crc;
}

__attribute__((format(printf, 2, 3))) static void try_path(struct search *search,
                                                           const char *format, ...) {
  if (search->debug->elf || search->out_of_memory) return;
  char path[PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(path, sizeof path, format, arguments);
  va_end(arguments);
  if (length < 0 || length >= PATH_MAX) return;

  struct rvp_elf_file debug;
  struct rvp_error ignored;
  errno = 0;
  bool opened = rvp_elf_file_open(&debug, path, RVP_ELF_DEBUG_FILE, &ignored);
  search->out_of_memory = !opened && errno == ENOMEM;
  /* The link may hold the ELF's own name, with the debug file in another folder. */
  bool has_more =
      opened && (rvp_elf_has_dwarf(debug.elf) ||
                 (rvp_elf_has_symbols(debug.elf) && !rvp_elf_has_symbols(search->file->elf)));
  if (has_more && fits(search, &debug)) {
    *search->debug = debug;
    return;
  }
  search->saw_another_build |= has_more;
  rvp_elf_file_close(&debug);
}

/* Looks in GDB's places for an ELF at `path`, and in a .build-id folder beside it. */
static void try_around(struct search *search, const char *path) {
  const char *slash = strrchr(path, '/'), *id = search->file->build_id;
  int length = slash ? (int)(slash + 1 - path) : 0;
  if (*id) {
    try_path(search, "%s/.build-id/%.2s/%s.debug", system_folder, id, id + 2);
    try_path(search, "%.*s.build-id/%.2s/%s.debug", length, path, id, id + 2);
  }
  if (!search->link) return;
  try_path(search, "%.*s%s", length, path, search->link);
  try_path(search, "%.*s.debug/%s", length, path, search->link);
  if (*path == '/') try_path(search, "%s%.*s%s", system_folder, length, path, search->link);
}

bool rvp_debug_file_open(struct rvp_elf_file *debug, const struct rvp_elf_file *file,
                         struct rvp_source_gaps *gaps) {
  if (rvp_elf_has_symbols(file->elf) && rvp_elf_has_dwarf(file->elf)) return true;
  struct search search = {.file = file, .debug = debug};
  search.link = dwelf_elf_gnu_debuglink(file->elf, &search.crc);
  char real_path[PATH_MAX];
  if (realpath(file->path, real_path)) try_around(&search, real_path);
  try_around(&search, file->path); /* It may be a symbolic link with the debug file beside it. */
  if (!debug->elf) {
    gaps->missing_debug_file = search.link;
    gaps->has_stale_debug_file = search.saw_another_build;
  }
  return !search.out_of_memory;
}
