#include "cli/disassembly.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/objdump.h"
#include "profile/lookup.h"

/* The distinct words of one ELF, each decoded once. */
struct batch {
  struct rvp_profile *profile;
  uint32_t *words; /* 0 where none is wanted. */
  uint32_t count;
  struct rvp_map index;
  struct rvp_instruction_text *decoded;
};

/* Four bytes that hold the word and do not run on into the next four; or 0. */
static uint32_t padded(uint32_t word) {
  enum { COMPRESSED_NOP = 1, LONGER_THAN_32_BITS = 0x1f };
  if (!word || (word & LONGER_THAN_32_BITS) == LONGER_THAN_32_BITS) return 0;
  return (word & 3) == 3 ? word : COMPRESSED_NOP << 16 | (word & 0xffff);
}

static bool is_direct_jump(uint32_t word) {
  enum { BRANCH = 0x63, JAL = 0x6f, C_J = 5, C_JAL = 1 };
  if ((word & 3) == 3) return (word & 0x7f) == BRANCH || (word & 0x7f) == JAL;
  unsigned operation = word >> 13 & 7;
  return (word & 3) == 1 && (operation >= C_J || operation == C_JAL);
}

/* A line is "ADDRESS:\tMNEMONIC\tOPERANDS", perhaps with a comment, which is about other words. */
static bool read_line(struct batch *batch, char *line) {
  char *text;
  uint64_t address = strtoull(line, &text, 16), index = (address - RVP_LISTING_START) / 4;
  if (*text != ':' || address % 4 || index >= batch->count || !batch->words[index]) return true;
  text += 1 + strspn(text + 1, " \t");
  if (*text < 'a' || *text > 'z') return true; /* .insn, .4byte and the like */
  char *end = text + strcspn(text, "#<\n");
  while (end[-1] == ' ' || end[-1] == '\t') end--;
  *end = '\0';
  char *operands = text + strcspn(text, " \t");
  if (*operands) *operands++ = '\0';
  char *kept = operands; /* Without the spaces that LLVM puts after commas. */
  for (const char *at = operands; *at; at++)
    if (*at != ' ') *kept++ = *at;
  *kept = '\0';

  struct rvp_instruction_text *instruction = &batch->decoded[index];
  char *target = strrchr(operands, ',') ? strrchr(operands, ',') + 1 : operands;
  /* On RV64, c.jal's encoding is c.addiw. */
  instruction->has_target = is_direct_jump(batch->words[index]) && strstr(target, "0x");
  if (instruction->has_target) {
    instruction->offset = (int32_t)(strtoull(target, NULL, 16) - address);
    *target = '\0';
  }
  instruction->mnemonic = rvp_profile_text(batch->profile, text);
  instruction->operands = rvp_profile_text(batch->profile, operands);
  return instruction->mnemonic && instruction->operands;
}

static bool read_listing(struct batch *batch, const struct rvp_objdump_job *job,
                         struct rvp_error *error) {
  FILE *listing = rvp_objdump(job, error);
  if (!listing) return false;
  bool ok = true;
  char line[256];
  while (ok && fgets(line, sizeof line, listing)) ok = read_line(batch, line);
  (void)fclose(listing);
  return ok || rvp_fail_memory(error);
}

/* Wants only the words that are not yet decoded. False if there are none. */
static bool keep_undecoded(struct batch *batch, bool keeps_compressed) {
  bool any_left = false;
  for (uint32_t i = 0; i < batch->count; i++) {
    if (batch->decoded[i].mnemonic || (!keeps_compressed && (batch->words[i] & 3) != 3))
      batch->words[i] = 0;
    any_left |= batch->words[i] != 0;
  }
  return any_left;
}

/* Unless the user has named one, each installed objdump gets the words that those before it did not
 * know. One may well fail at an extension that it has never heard of, so one success is enough. */
static bool ask_each(struct batch *batch, const struct rvp_objdump_job *job,
                     struct rvp_error *error) {
  if (job->program) return read_listing(batch, job, error);
  struct rvp_objdumps installed;
  if (!rvp_find_objdumps(&installed, error)) return false;
  struct rvp_objdump_job attempt = *job;
  bool any_answered = false;
  for (uint32_t i = 0; i < installed.count && keep_undecoded(batch, true); i++) {
    attempt.program = installed.names[i];
    if (read_listing(batch, &attempt, error))
      any_answered = true;
    else if (strstr(error->text, RVP_OUT_OF_MEMORY) || strstr(error->text, strerror(ENOMEM)))
      return false;
  }
  return any_answered;
}

static bool decode(struct batch *batch, uint32_t elf, const char *program,
                   struct rvp_error *error) {
  const struct rvp_profile *profile = batch->profile;
  struct rvp_objdump_job job = {program, 32, "", batch->words, batch->count};
  if (profile->elf_count) {
    job.xlen = profile->elfs[elf].xlen;
    job.arch = profile->elfs[elf].arch;
  }
  /* Without an ELF, only an address above 32 bits shows that the core is RV64. */
  for (uint32_t i = 0; !profile->elf_count && i < profile->location_count; i++)
    if (profile->locations[i].address > UINT32_MAX) job.xlen = 64;
  batch->decoded = calloc(batch->count, sizeof *batch->decoded);
  if (!batch->decoded) return rvp_fail_memory(error);
  if (!ask_each(batch, &job, error)) return false;

  /* Assembly often uses extensions that the attributes omit, Zicsr above all. So what is left gets
   * a second try with the common ones, but for compressed words, whose encodings extensions reuse.
   */
  if (!*job.arch || !keep_undecoded(batch, false)) return true;
  job.arch = "";
  return ask_each(batch, &job, error);
}

/* Code outside every ELF is taken to be like the first. */
static uint32_t word_to_decode(const struct rvp_profile *profile, uint32_t elf, uint32_t location) {
  uint32_t function =
      profile->lines[rvp_outermost_line(profile, profile->locations[location].line)].function;
  uint32_t home = profile->functions[function].elf;
  if (elf != (home == RVP_NONE ? 0 : home)) return 0;
  return padded(profile->locations[location].word);
}

static bool disassemble_elf(struct rvp_profile *profile, uint32_t elf, const char *program,
                            struct rvp_instruction_text *instructions, struct rvp_error *error) {
  struct batch batch = {.profile = profile};
  bool ok = true;
  for (uint32_t i = 0; ok && i < profile->location_count; i++) {
    uint32_t word = word_to_decode(profile, elf, i);
    if (!word || rvp_map_get(&batch.index, word, 0) != RVP_NONE) continue;
    uint32_t *slot = rvp_map_slot(&batch.index, word, 0);
    if (slot) *slot = batch.count;
    ok = (slot && RVP_APPEND(batch.words, batch.count, &word)) || rvp_fail_memory(error);
  }
  ok = ok && (!batch.count || decode(&batch, elf, program, error));
  for (uint32_t i = 0; ok && batch.count && i < profile->location_count; i++) {
    uint32_t word = word_to_decode(profile, elf, i);
    if (word) instructions[i] = batch.decoded[rvp_map_get(&batch.index, word, 0)];
  }
  rvp_map_free(&batch.index);
  free(batch.words);
  free(batch.decoded);
  return ok;
}

struct rvp_instruction_text *rvp_disassemble(struct rvp_profile *profile, const char *program,
                                             struct rvp_error *error) {
  struct rvp_instruction_text *instructions =
      calloc(profile->location_count + 1, sizeof *instructions);
  bool ok = instructions || rvp_fail_memory(error);
  for (uint32_t elf = 0; ok && (elf == 0 || elf < profile->elf_count); elf++)
    ok = disassemble_elf(profile, elf, program, instructions, error);
  if (ok) return instructions;
  free(instructions);
  return NULL;
}
