/* A profile's counts, laid over all the instructions of an ELF that ran. */
#pragma once
#include "cli/command.h"
#include "image/listing.h"

struct rvp_instruction_count {
  uint64_t executed, taken;
  uint32_t location;   /* The profile's, if it ran. */
  bool lacks_outcomes; /* If it is a branch, `taken` is not known. */
};

struct rvp_counted_elf {
  const struct rvp_profile *profile;
  const char *path;
  struct rvp_image *image; /* It holds this file alone. */
  struct rvp_isa isa;
  struct rvp_listing listing;
  struct rvp_instruction_count *counts; /* One for each instruction of the listing. */
};

/* The ELF lasts only for the call. */
typedef bool rvp_elf_visitor(const struct rvp_counted_elf *elf, void *context,
                             struct rvp_error *error);

/* The files of --elf. If there are any, they alone are read. */
struct rvp_given_elfs {
  struct rvp_given_elf *items;
  uint32_t count;
  uint32_t left_out; /* The ELFs of the profiles so far that none of them is. */
};

/* Free them even if this fails. */
bool rvp_given_elfs_read(struct rvp_given_elfs *given, struct rvp_words paths,
                         struct rvp_error *error);
void rvp_given_elfs_free(struct rvp_given_elfs *given);

/* Visits each of a profile's ELFs in turn. It fails at a file that is not the one that ran. */
bool rvp_visit_elfs(const struct rvp_profile *profile, struct rvp_given_elfs *given,
                    rvp_elf_visitor *visit, void *context, struct rvp_error *error);

/* After the last profile: fails if one of the files ran in none, and tells of ELFs left out. */
bool rvp_given_elfs_conclude(const struct rvp_given_elfs *given, struct rvp_error *error);
