/* Finds which ELF runs at an address, and how far it was moved, from the words that ran there.
 *
 * A loader moves an ELF by whole pages, so one word rules out nearly every page of every file. Code
 * that firmware copies may land anywhere, so in the global space each function is tried as well. */
#pragma once
#include "code/elf_match.h"
#include "code/spaces.h"

enum { RVP_MOST_CLUES = 256, RVP_MOST_CANDIDATES = 64 };

/* An instruction that ran near the address in question. */
struct rvp_clue {
  uint64_t pc;
  uint32_t word;
};

/* A file's code, as it would lie at run time. */
struct rvp_candidate {
  uint32_t file;
  uint64_t bias;       /* Run-time minus linked address. */
  uint64_t start, end; /* As linked. */
  bool is_whole;       /* It is all the code around, and not one function. */
};

struct rvp_search {
  const struct rvp_image *image;
  const struct rvp_elf_match *matches;
  struct rvp_space *space;
  uint64_t pc;
  uint32_t holder;        /* The file that the address has been taken for, or RVP_NONE. */
  uint64_t earlier_shift; /* And the shift that it has had. */
  bool has_ended;         /* No later word can be a clue. */
  bool may_be_copy;       /* An ELF's code led here. Another program would have its own memcpy. */
  bool is_tied;           /* The best candidates so far fit equally well. */
  bool was_hurried;
  uint32_t clue_count, weighed;
  struct rvp_clue clues[RVP_MOST_CLUES]; /* The first lies in the page of `pc`. */
  uint32_t candidate_count;              /* If it is over the most, the list is not complete. */
  struct rvp_candidate candidates[RVP_MOST_CANDIDATES];
};

/* `matches` has a row for each file. */
void rvp_search_begin(struct rvp_search *search, const struct rvp_image *image,
                      const struct rvp_elf_match *matches, struct rvp_space *space, uint64_t pc,
                      bool may_be_copy);

/* Takes an instruction that ran in the space, in the order of the run. */
void rvp_search_add(struct rvp_search *search, uint64_t pc, uint32_t word);

/* How long the records have been held. */
enum rvp_urgency {
  RVP_PATIENT,
  RVP_HURRIED, /* Fewer words will do. */
  RVP_FINAL    /* There will be no more. */
};

/* True if the clues settle it, as they must in the end. The space is then bound accordingly. */
bool rvp_search_conclude(struct rvp_search *search, enum rvp_urgency urgency);
