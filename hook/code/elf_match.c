#include "code/elf_match.h"

#include "isa/decode.h"

/* Kernels turn jumps and calls into nops and back, which changes no name. */
static bool is_switch(uint32_t word, struct rvp_isa isa) {
  struct rvp_instruction instruction = rvp_decode(word, isa);
  return (instruction.effect == RVP_EFFECT_ADD && !instruction.rd) ||
         (instruction.class == RVP_CLASS_JUMP && instruction.base == RVP_BASE_PC);
}

static bool is_nop(uint32_t word) { return word == 0x00000013 || word == 0x0001; }

static bool is_switched(uint32_t word, uint32_t held, struct rvp_isa isa) {
  return is_nop(word) != is_nop(held) && is_switch(word, isa) && is_switch(held, isa);
}

static bool may_expand_to(uint32_t held, uint32_t word, struct rvp_isa isa) {
  if (!rvp_is_compressed(held) || rvp_is_compressed(word)) return false;
  struct rvp_instruction own = rvp_decode(held, isa), ran = rvp_decode(word, isa);
  return rvp_is_zcm_or_float_store(held) ||
         (own.class == ran.class && own.flow == ran.flow && own.rd == ran.rd);
}

enum rvp_agreement rvp_agreement_of(uint32_t word, uint32_t held, struct rvp_isa isa) {
  if (word == held) return RVP_SAME_WORD;
  return held && (is_switched(word, held, isa) || may_expand_to(held, word, isa))
             ? RVP_POSSIBLE_WORD
             : RVP_OTHER_WORD;
}

void rvp_elf_match_add(struct rvp_elf_match *match, const struct rvp_image *image,
                       const struct rvp_place *place, struct rvp_sighting sighting) {
  uint32_t word = sighting.word, held = place->word;
  match->ran++;
  if (!held || word == held || is_switched(word, held, place->isa)) {
    match->run = 0;
    return;
  }
  if (match->differing++ == 0) {
    match->first_pc = sighting.pc;
    match->first_word = word;
    match->follows_fence = sighting.follows_fence;
  }
  match->overlaid += rvp_image_has_word(image, sighting.pc, word);
  match->overwritten += sighting.replaces_another;
  if (++match->run > match->longest_run) match->longest_run = match->run;
}

/* Another build differs at most addresses from its first change on. What firmware does to its own
 * code is the smaller part of it. */
enum rvp_elf_verdict rvp_elf_match_verdict(const struct rvp_elf_match *match) {
  enum { LONGEST_PATCH = 2 };
  uint64_t differing = match->differing;
  if (!differing) return RVP_ELF_MATCHES;
  if (match->overlaid > differing / 2) return RVP_ELF_OVERLAID;
  if (match->overwritten > differing / 2) return RVP_ELF_OVERWRITTEN;
  if (match->strayed > match->ran && !match->follows_fence) return RVP_ELF_WRONG;
  if (match->longest_run <= LONGEST_PATCH && differing <= LONGEST_PATCH + match->ran / 100 &&
      differing <= match->ran / 4)
    return RVP_ELF_PATCHED;
  return match->follows_fence && differing <= match->ran / 2 ? RVP_ELF_OVERWRITTEN : RVP_ELF_WRONG;
}
