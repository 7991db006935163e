/* The inside of an image, for the files of this folder. */
#pragma once
#include <sys/stat.h>

#include "image/code.h"
#include "image/functions.h"
#include "image/source.h"
#include "image/source_paths.h"
#include "image/units.h"
#include "image/variables.h"
#include "image/zstd_sections.h"

/* An ELF, and where its addresses lie. */
struct rvp_mapping {
  uint32_t module;
  uint64_t offset;
  uint64_t mask; /* The highest address. Adding the offset wraps there. */
};

/* One ELF and all that was read from it. */
struct rvp_module {
  struct rvp_image_file description;
  struct rvp_elf_file file;
  struct rvp_elf_file debug_file; /* Zeroed if there is none. */
  struct rvp_zstd_sections unpacked;
  dev_t device; /* With the inode, this tells that two paths are one file. */
  ino_t inode;
  struct rvp_elf_functions functions;
  struct rvp_elf_code code;
  struct rvp_elf_variables variables;
  struct rvp_mapping home;
  uint32_t checksum;      /* Of its code. */
  struct rvp_units units; /* Untouched until a source position is asked for. */
  struct rvp_source_paths paths;
  struct rvp_source_gaps gaps;
};

struct rvp_image {
  struct rvp_module *modules;
  uint32_t module_count;
  struct rvp_mapping *mappings; /* One for each argument. */
  uint32_t mapping_count;
  uint32_t symbol_count;
  bool has_linux_calls, has_overlaps;
  struct rvp_source_frame *frames; /* The latest result of rvp_source_frames. */
  uint32_t frame_count;
};

/* Reads an ELF, unless the image has it. `*index` is its module either way. A new one's home has a
 * tag. */
bool rvp_image_add_module(struct rvp_image *image, const char *path, uint32_t *index,
                          struct rvp_error *error);

/* The mapping that a home address belongs to, or NULL. */
const struct rvp_mapping *rvp_image_mapping(const struct rvp_image *image, uint64_t pc);

const struct rvp_elf_function *rvp_image_function(const struct rvp_image *image, uint32_t symbol);

static inline uint64_t rvp_linked_address(const struct rvp_mapping *mapping, uint64_t pc) {
  return (pc - mapping->offset) & mapping->mask;
}
