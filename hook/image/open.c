/* Builds an image from its PATH[@OFFSET] arguments. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "image/debug_file.h"
#include "image/identity.h"
#include "image/layout.h"
#include "image/loading.h"
#include "image/stripped.h"

/* Hex after 0x, else decimal, with an optional sign. */
static bool parse_offset(const char *text, uint64_t *offset) {
  const char *digits = text + (*text == '-' || *text == '+');
  if (*digits < '0' || *digits > '9') return false;
  char *end;
  errno = 0;
  *offset = strtoull(text, &end, digits[1] == 'x' || digits[1] == 'X' ? 16 : 10);
  return !*end && !errno;
}

/* Cuts "@OFFSET" off `path`, unless a file has that whole name. */
static bool split_offset(char *path, uint64_t *offset, struct rvp_error *error) {
  char *at = strrchr(path, '@');
  if (!at || access(path, F_OK) == 0) return true;
  *at = '\0';
  if (parse_offset(at + 1, offset)) return true;
  if (access(path, F_OK) == 0 && !strchr(at + 1, '/'))
    return rvp_fail(error, "%s@%s: the offset is not a 64-bit number, such as 0x1000 or -4096",
                    path, at + 1);
  *at = '@';
  return true;
}

/* False without memory. */
static bool read_module(struct rvp_module *module, uint32_t index) {
  const struct rvp_elf_file *file = &module->file;
  if (!rvp_debug_file_open(&module->debug_file, file, &module->gaps)) return false;
  Elf *symbols = rvp_elf_has_symbols(module->debug_file.elf) ? module->debug_file.elf : file->elf;
  module->gaps.is_stripped = !rvp_elf_has_symbols(symbols);
  struct rvp_elf_labels *labels = &module->functions.labels;
  if (!rvp_elf_labels_read(labels, file->elf, symbols) ||
      !rvp_elf_code_read(&module->code, file, labels) ||
      !rvp_elf_variables_read(&module->variables, symbols))
    return false;
  if (module->gaps.is_stripped) rvp_stripped_bound_labels(labels, &module->code, file->isa);
  return rvp_elf_functions_build(&module->functions, index);
}

static void describe(struct rvp_image *image, struct rvp_module *module) {
  const struct rvp_elf_file *file = &module->file;
  struct rvp_loading loading = rvp_loading_of(file, &module->functions.labels);
  module->description = (struct rvp_image_file){file->path,
                                                file->build_id,
                                                file->isa,
                                                file->entry,
                                                module->code.ranges,
                                                image->symbol_count,
                                                module->functions.count,
                                                loading.is_position_independent,
                                                loading.is_library,
                                                .is_offered = false};
  image->symbol_count += module->functions.count;
  image->has_linux_calls |= loading.has_linux_calls;
}

/* A root file system may hold a program twice, or both stripped and not. */
static void find_twin(struct rvp_image *image, uint32_t index) {
  struct rvp_module *module = &image->modules[index];
  module->checksum = rvp_image_checksum(image, index);
  for (struct rvp_module *other = image->modules; module->checksum && other < module; other++)
    if (other->checksum == module->checksum && other->file.entry == module->file.entry &&
        !other->description.is_twin)
      (other->functions.count < module->functions.count ? other : module)->description.is_twin =
          true;
}

bool rvp_image_add_module(struct rvp_image *image, const char *path, uint32_t *index,
                          struct rvp_error *error) {
  struct stat status;
  if (!*path) return rvp_fail(error, "the name of an ELF file is empty");
  if (stat(path, &status) != 0) return rvp_fail(error, "%s: %s", path, strerror(errno));
  for (*index = 0; *index < image->module_count; ++*index) {
    const struct rvp_module *known = &image->modules[*index];
    if (known->device == status.st_dev && known->inode == status.st_ino) return true;
  }

  if (*index == RVP_MOST_FILES)
    return rvp_fail(error, "%s: rvprof takes at most %d ELF files", path, RVP_MOST_FILES);
  struct rvp_module empty = {.device = status.st_dev,
                             .inode = status.st_ino,
                             .home = {*index, rvp_tag_of_file(*index), UINT64_MAX}};
  if (!RVP_APPEND(image->modules, image->module_count, &empty)) return rvp_fail_memory(error);
  struct rvp_module *module = &image->modules[*index];
  if (!rvp_elf_file_open(&module->file, path, RVP_ELF_PROGRAM, error)) return false;
  if (!read_module(module, *index)) return rvp_fail_memory(error);
  describe(image, module);
  find_twin(image, *index);
  return true;
}

static bool overlap(const struct rvp_image *image, const struct rvp_mapping *one,
                    const struct rvp_mapping *other) {
  const struct rvp_ranges *own = &image->modules[one->module].code.ranges;
  const struct rvp_ranges *others = &image->modules[other->module].code.ranges;
  for (const struct rvp_range *a = own->items; a && a < own->items + own->count; a++) {
    uint64_t start = rvp_linked_address(other, a->start + one->offset);
    for (const struct rvp_range *b = others->items; b && b < others->items + others->count; b++)
      if (start - b->start < b->end - b->start || b->start - start < a->end - a->start) return true;
  }
  return false;
}

/* Whether a file's first mapping can be its home. */
static bool is_free(const struct rvp_image *image, const struct rvp_mapping *mapping) {
  const struct rvp_module *module = &image->modules[mapping->module];
  uint64_t first = module->code.ranges.count ? module->code.ranges.items[0].start : 0;
  if (rvp_file_of_tag(first + module->home.offset) != mapping->module)
    return true; /* No tag fits. */
  for (uint32_t i = 0; i < image->mapping_count; i++)
    if (overlap(image, mapping, &image->mappings[i])) return false;
  return true;
}

static bool add_mapping(struct rvp_image *image, const char *argument, struct rvp_error *error) {
  char *path = strdup(argument);
  if (!path) return rvp_fail_memory(error);
  struct rvp_mapping mapping = {0};
  uint32_t known = image->module_count;
  bool found = split_offset(path, &mapping.offset, error) &&
               rvp_image_add_module(image, path, &mapping.module, error);
  free(path);
  if (!found) return false;
  mapping.mask = image->modules[mapping.module].file.isa.xlen == 32 ? UINT32_MAX : UINT64_MAX;
  bool is_new = mapping.module == known;
  if (is_new && is_free(image, &mapping))
    image->modules[known].home = mapping;
  else
    image->has_overlaps |= is_new;
  return RVP_APPEND(image->mappings, image->mapping_count, &mapping) || rvp_fail_memory(error);
}

struct rvp_image *rvp_image_open(char *const *elfs, uint32_t count, struct rvp_error *error) {
  struct rvp_image *image = calloc(1, sizeof *image);
  bool opened = image || rvp_fail_memory(error);
  for (uint32_t i = 0; opened && i < count; i++) opened = add_mapping(image, elfs[i], error);
  if (opened) return image;
  rvp_image_free(image);
  return NULL;
}

void rvp_image_free(struct rvp_image *image) {
  if (!image) return;
  for (uint32_t i = 0; i < image->module_count; i++) {
    struct rvp_module *module = &image->modules[i];
    rvp_source_paths_free(&module->paths);
    rvp_units_free(&module->units);
    rvp_elf_code_free(&module->code);
    rvp_elf_variables_free(&module->variables);
    rvp_elf_functions_free(&module->functions);
    rvp_elf_file_close(&module->file);
    rvp_elf_file_close(&module->debug_file);
    rvp_zstd_sections_free(&module->unpacked);
  }
  free(image->modules);
  free(image->mappings);
  free(image->frames);
  free(image);
}
