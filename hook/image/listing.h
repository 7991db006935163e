/* All the code of one ELF, whether it ran or not, with what DWARF says of it. Addresses are as
 * linked, and strings last as long as the image. */
#pragma once
#include "image/image.h"

/* One copy of a source function: out of line, or inlined at one call. */
struct rvp_copy {
  const char *name;   /* Without its class or parameters, so all of its copies have the same. */
  const char *symbol; /* Its linkage name, else `name`. */
  const char *file;   /* Of its declaration; "" and 0 if unknown. */
  uint32_t line;
  uint32_t parent; /* The earlier copy that it is inlined into, or RVP_NONE. */
  uint32_t call_line, call_discriminator;
};

struct rvp_listed_instruction {
  uint64_t address;
  uint32_t word;   /* 16 bits if compressed. */
  uint32_t symbol; /* Never an inner label. */
  uint32_t copy;   /* The innermost, or RVP_NONE. */
  uint32_t line, discriminator;
  const char *file; /* "" and line 0 if unknown. */
};

/* A place where the work of a source line begins. An instruction may have several, or none. */
struct rvp_statement {
  uint32_t instruction;
  uint32_t copy; /* Of those around the instruction, the one that has this line; or RVP_NONE. */
  uint32_t line;
  const char *file;
};

/* Zeroed, it is empty. */
struct rvp_listing {
  struct rvp_listed_instruction *instructions; /* By address. */
  struct rvp_statement *statements;
  struct rvp_copy *copies;
  uint32_t instruction_count, statement_count, copy_count;
};

/* Lists the image's first ELF. False without memory; free the listing even then. */
bool rvp_listing_read(struct rvp_listing *listing, struct rvp_image *image);
void rvp_listing_free(struct rvp_listing *listing);

/* The instruction that starts at an address, or RVP_NONE. */
uint32_t rvp_listing_find(const struct rvp_listing *listing, uint64_t address);

/* Whether an instruction jumps, calls or branches to an address that the linker fixed. */
bool rvp_listing_target(const struct rvp_listing *listing, uint32_t instruction, struct rvp_isa isa,
                        uint64_t *target);

/* The out-of-line copy that holds a copy, or is it. */
static inline uint32_t rvp_outermost_copy(const struct rvp_listing *listing, uint32_t copy) {
  while (copy != RVP_NONE && listing->copies[copy].parent != RVP_NONE)
    copy = listing->copies[copy].parent;
  return copy;
}
