/* Finds the ELFs of a root file system. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "image/layout.h"

/* All are held in memory, since the path of an instruction cannot read a file. */
enum { MOST_GIB = 4 };

/* An unreadable file, such as a password file, is no program. */
static bool is_program(const char *path) {
  Elf32_Ehdr header; /* Both classes begin alike. */
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  bool is_whole = read(descriptor, &header, sizeof header) == sizeof header;
  close(descriptor);
  return is_whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_RISCV &&
         (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* The files are counted before any is read, so that a refusal is quick. */
struct survey {
  uint64_t files, bytes;
};

static bool offer(struct rvp_image *image, const char *path, struct rvp_error *error) {
  uint32_t known = image->module_count, index;
  if (!rvp_image_add_module(image, path, &index, error)) {
    if (strstr(error->text, RVP_OUT_OF_MEMORY)) return false;
    /* A damaged file cannot have run, or else its code draws a warning. */
    if (image->module_count > known)
      rvp_elf_file_close(&image->modules[--image->module_count].file);
    *error->text = '\0';
    return true;
  }
  image->modules[index].description.is_offered |= index == known;
  return true;
}

/* Without a survey to fill, it reads them. Links are not followed: they may lead out of
 * the root. */
static bool walk(struct rvp_image *image, const char *folder, struct survey *survey,
                 struct rvp_error *error) {
  FTS *tree = fts_open((char *[]){(char *)folder, NULL},
                       FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, by_name);
  if (!tree) return rvp_fail(error, "%s: %s", folder, strerror(errno));
  bool ok = true;
  for (FTSENT *entry; ok && (errno = 0, entry = fts_read(tree));) {
    if (entry->fts_errno == ENOMEM) {
      ok = rvp_fail_memory(error);
    } else if (entry->fts_level == 0 && entry->fts_info != FTS_D && entry->fts_info != FTS_DP) {
      ok = rvp_fail(error, "%s: %s", folder,
                    strerror(entry->fts_errno ? entry->fts_errno : ENOTDIR));
    } else if (entry->fts_info == FTS_F && is_program(entry->fts_path)) {
      if (survey)
        *survey =
            (struct survey){survey->files + 1, survey->bytes + (uint64_t)entry->fts_statp->st_size};
      else
        ok = offer(image, entry->fts_path, error);
    }
  }
  if (ok && errno) ok = rvp_fail(error, "%s: %s", folder, strerror(errno));
  (void)fts_close(tree);
  return ok;
}

bool rvp_image_add_sysroot(struct rvp_image *image, const char *folder, struct rvp_error *error) {
  struct survey survey = {0};
  if (!walk(image, folder, &survey, error)) return false;
  if (!survey.files) return rvp_fail(error, "the sysroot %s holds no RISC-V program", folder);
  if (survey.files + image->module_count > RVP_MOST_FILES || survey.bytes >> 30 >= MOST_GIB)
    return rvp_fail(error,
                    "the sysroot %s holds too much: rvprof takes %d ELF files and %d GiB; "
                    "give a folder with only those that may run",
                    folder, RVP_MOST_FILES, MOST_GIB);
  return walk(image, folder, NULL, error);
}
