/* Compares the code that ran with each ELF's, and tells the ways in which they can differ. */
#pragma once
#include "code/doubts.h"
#include "image/image.h"

/* Counts of addresses, for one ELF. */
struct rvp_elf_match {
  uint64_t ran, differing;
  uint64_t overlaid;         /* Differing, but another section or ELF has the word that ran. */
  uint64_t overwritten;      /* Differing, after other code had run there. */
  uint64_t run, longest_run; /* Differing ones that first ran one after the other. */
  uint64_t strayed;          /* Outside every ELF, after this one was the latest to differ. */
  uint64_t first_pc;
  uint32_t first_word;
  bool is_global;     /* It has run outside every process. */
  bool is_in_process; /* A process has run it. */
  bool follows_fence; /* A fence.i ran before the first difference. */
};

enum rvp_elf_verdict {
  RVP_ELF_MATCHES,
  RVP_ELF_PATCHED,
  RVP_ELF_OVERLAID,
  RVP_ELF_OVERWRITTEN,
  RVP_ELF_WRONG
};

/* An instruction that has run for the first time. */
struct rvp_sighting {
  uint64_t pc;
  uint32_t word;
  bool replaces_another, follows_fence;
};

/* How a word that ran compares with an ELF's. A kernel's patch proves nothing either way, and nor
 * does the expansion that some cores report for a compressed instruction. */
enum rvp_agreement { RVP_SAME_WORD, RVP_POSSIBLE_WORD, RVP_OTHER_WORD };
enum rvp_agreement rvp_agreement_of(uint32_t word, uint32_t held, struct rvp_isa isa);

void rvp_elf_match_add(struct rvp_elf_match *match, const struct rvp_image *image,
                       const struct rvp_place *place, struct rvp_sighting sighting);

enum rvp_elf_verdict rvp_elf_match_verdict(const struct rvp_elf_match *match);
