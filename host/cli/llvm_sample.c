#include "cli/llvm_sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/counted_elf.h"
#include "isa/decode.h"
#include "profile/locations.h"
#include "profile/lookup.h"
#include "support/order.h"

/* In the order in which they are written under their parent. */
enum entry_kind { LINE, CALL_TARGET, INLINED_CALL, FUNCTION };

/* The file is a tree. A function or an inlined call has lines and inlined calls, and a line has
 * call targets. */
struct entry {
  uint32_t parent; /* An earlier entry, or RVP_NONE for a function. */
  enum entry_kind kind;
  uint32_t position; /* The line's offset from the function's, and its discriminator. */
  const char *name;  /* "" for a line. */
  uint64_t count;    /* Of a function or an inlined call, the sum of all lines below. */
  uint64_t peak;     /* Of a line: the highest count of its instructions in the ELF at hand. */
  uint64_t calls;    /* Of a function. */
  uint32_t first_child, next_sibling;
};

struct samples {
  struct entry *entries;
  uint32_t count;
  struct rvp_map index;
  struct rvp_profile *texts;     /* It serves only to own the names. */
  struct rvp_outcomes *outcomes; /* Those of a location are cleared once they are counted. */
  bool failed;                   /* Memory ran out. */
};

enum { DISCRIMINATOR_BITS = 12 };

/* LLVM packs fields into a DWARF discriminator, each in 1, 7 or 14 bits. This takes the next. */
static uint32_t take_field(uint32_t *packed) {
  uint32_t bits = *packed >> 1;
  unsigned width = *packed & 1 ? 1 : bits & 0x20 ? 14 : 7;
  *packed >>= width;
  return width == 1 ? 0 : (bits & 0x1f) | (width == 14 ? bits >> 1 & 0xfe0 : 0);
}

static uint32_t position_in(const struct rvp_copy *copy, uint32_t line, uint32_t discriminator) {
  return (uint32_t)(uint16_t)(line - copy->line) << DISCRIMINATOR_BITS | take_field(&discriminator);
}

/* How many rounds of an unrolled loop one run of the instruction stands for. */
static uint32_t duplication_of(uint32_t discriminator) {
  (void)take_field(&discriminator);
  uint32_t factor = take_field(&discriminator);
  return factor ? factor : 1;
}

/* RVP_NONE after a failure. */
static uint32_t find_entry(struct samples *samples, uint32_t parent, enum entry_kind kind,
                           uint32_t position, const char *name) {
  struct entry entry = {parent, kind, position, rvp_profile_text(samples->texts, name),
                        .first_child = RVP_NONE};
  uint32_t *slot =
      rvp_map_slot(&samples->index, (uintptr_t)entry.name, rvp_pair(parent, position << 2 | kind));
  if (slot && *slot == RVP_NONE && entry.name &&
      RVP_APPEND(samples->entries, samples->count, &entry))
    *slot = samples->count - 1;
  samples->failed |= !slot || *slot == RVP_NONE;
  return samples->failed ? RVP_NONE : *slot;
}

/* The entry of each copy, or RVP_NONE if its function never ran or is not the compiler's. The
 * caller frees them. NULL without memory. */
static uint32_t *add_copies(struct samples *samples, const struct rvp_counted_elf *elf) {
  enum { NEVER_RAN, RAN, HAS_CODE };
  const struct rvp_listing *listing = &elf->listing;
  uint32_t *entries = calloc((size_t)listing->copy_count + 1, sizeof *entries);
  if (!entries) return NULL;
  for (uint32_t i = 0; i < listing->instruction_count; i++) {
    for (uint32_t copy = listing->instructions[i].copy; copy != RVP_NONE;
         copy = listing->copies[copy].parent)
      entries[copy] |= HAS_CODE | (elf->counts[i].executed ? RAN : NEVER_RAN);
  }
  for (uint32_t i = 0; i < listing->copy_count; i++) {
    const struct rvp_copy *copy = &listing->copies[i];
    uint32_t seen = entries[i];
    entries[i] = RVP_NONE;
    if (!seen || !*copy->symbol) continue;
    if (copy->parent == RVP_NONE) {
      if (seen & RAN && copy->line)
        entries[i] = find_entry(samples, RVP_NONE, FUNCTION, 0, copy->symbol);
    } else if (entries[copy->parent] != RVP_NONE) {
      entries[i] = find_entry(
          samples, entries[copy->parent], INLINED_CALL,
          position_in(&listing->copies[copy->parent], copy->call_line, copy->call_discriminator),
          copy->symbol);
    }
  }
  return entries;
}

/* `line` is the caller's entry, or RVP_NONE. */
static void add_call(struct samples *samples, uint32_t line, const char *callee, uint64_t count) {
  if (!count) return;
  uint32_t function = find_entry(samples, RVP_NONE, FUNCTION, 0, callee);
  uint32_t target = line == RVP_NONE ? RVP_NONE : find_entry(samples, line, CALL_TARGET, 0, callee);
  if (samples->failed) return;
  samples->entries[function].calls += count;
  if (target != RVP_NONE) samples->entries[target].count += count;
}

static void add_direct_call(struct samples *samples, const struct rvp_counted_elf *elf,
                            uint32_t instruction, uint32_t line, uint64_t address) {
  const struct rvp_listing *listing = &elf->listing;
  uint32_t target = rvp_listing_find(listing, address);
  if (target == RVP_NONE) return;
  const struct rvp_listed_instruction *from = &listing->instructions[instruction],
                                      *to = &listing->instructions[target];
  const struct rvp_symbol *callee = rvp_image_symbol(elf->image, to->symbol);
  enum rvp_flow flow = rvp_decode(from->word, elf->isa).flow;
  if (address != callee->address || (from->symbol == to->symbol && flow != RVP_FLOW_CALL)) return;
  uint32_t copy = rvp_outermost_copy(listing, to->copy);
  const struct rvp_instruction_count *count = &elf->counts[instruction];
  add_call(samples, line,
           copy != RVP_NONE && *listing->copies[copy].symbol ? listing->copies[copy].symbol
                                                             : callee->name,
           flow == RVP_FLOW_BRANCH ? count->taken : count->executed);
}

/* A jump within its function is a switch, and no call. */
static void add_indirect_calls(struct samples *samples, const struct rvp_profile *profile,
                               uint32_t location, bool links, uint32_t line) {
  struct rvp_outcomes *outcomes = &samples->outcomes[location];
  uint32_t own =
      profile->lines[rvp_outermost_line(profile, profile->locations[location].line)].function;
  for (uint32_t i = 0; i < outcomes->target_count; i++) {
    const struct rvp_target *target = &outcomes->targets[i];
    if (target->function != RVP_NONE && profile->functions[target->function].size &&
        (links || target->function != own))
      add_call(samples, line, profile->functions[target->function].symbol, target->count);
  }
  outcomes->target_count = 0;
}

static void add_instruction(struct samples *samples, const struct rvp_counted_elf *elf,
                            const uint32_t *copy_entries, uint32_t instruction) {
  const struct rvp_listed_instruction *listed = &elf->listing.instructions[instruction];
  const struct rvp_instruction_count *count = &elf->counts[instruction];
  uint32_t line = RVP_NONE, owner = rvp_look_up(copy_entries, listed->copy);
  if (owner != RVP_NONE && listed->line)
    line = find_entry(
        samples, owner, LINE,
        position_in(&elf->listing.copies[listed->copy], listed->line, listed->discriminator), "");
  if (!count->executed) return;
  uint64_t runs = count->executed * duplication_of(listed->discriminator), target;
  if (line != RVP_NONE && runs > samples->entries[line].peak) samples->entries[line].peak = runs;
  if (rvp_listing_target(&elf->listing, instruction, elf->isa, &target))
    add_direct_call(samples, elf, instruction, line, target);
  else
    add_indirect_calls(samples, elf->profile, count->location,
                       rvp_decode(listed->word, elf->isa).flow == RVP_FLOW_CALL, line);
}

static bool add_elf(const struct rvp_counted_elf *elf, void *context, struct rvp_error *error) {
  struct samples *samples = context;
  uint32_t *copy_entries = add_copies(samples, elf);
  samples->failed |= !copy_entries;
  for (uint32_t i = 0; !samples->failed && i < elf->listing.instruction_count; i++)
    add_instruction(samples, elf, copy_entries, i);
  free(copy_entries);
  for (uint32_t i = 0; i < samples->count; i++) {
    samples->entries[i].count += samples->entries[i].peak;
    samples->entries[i].peak = 0;
  }
  return !samples->failed || rvp_fail_memory(error);
}

static int in_writing_order(uint32_t a, uint32_t b, const void *context) {
  const struct entry *first = (const struct entry *)context + a,
                     *second = (const struct entry *)context + b;
  int order =
      rvp_compare(rvp_pair(first->kind, first->position), rvp_pair(second->kind, second->position));
  if (!order) order = rvp_compare(second->count, first->count);
  return order ? order : strcmp(first->name, second->name);
}

/* Adds the counts up, links the entries in order, and sets `*first` to the first function. One that
 * is only a call's target is left out. False without memory. */
static bool link_entries(struct samples *samples, uint32_t *first) {
  struct entry *entries = samples->entries;
  for (uint32_t i = samples->count; i-- > 0;)
    if (entries[i].kind == LINE || entries[i].kind == INLINED_CALL)
      entries[entries[i].parent].count += entries[i].count;
  uint32_t *order = rvp_order(samples->count, in_writing_order, entries);
  if (!order) return false;
  *first = RVP_NONE;
  for (uint32_t i = samples->count; i-- > 0;) {
    struct entry *entry = &entries[order[i]];
    if (entry->kind == FUNCTION && !entry->count) continue;
    uint32_t *head = entry->kind == FUNCTION ? first : &entries[entry->parent].first_child;
    entry->next_sibling = *head;
    *head = order[i];
  }
  free(order);
  return true;
}

static void write_entry(const struct entry *entries, uint32_t index, int depth, FILE *stream) {
  const struct entry *entry = &entries[index];
  if (entry->kind == FUNCTION) {
    (void)fprintf(stream, "%s:%" PRIu64 ":%" PRIu64 "\n", entry->name, entry->count, entry->calls);
    return;
  }
  uint32_t discriminator = entry->position & ((1U << DISCRIMINATOR_BITS) - 1);
  (void)fprintf(stream, "%*s%" PRIu32, depth, "", entry->position >> DISCRIMINATOR_BITS);
  if (discriminator) (void)fprintf(stream, ".%" PRIu32, discriminator);
  (void)fprintf(stream, ": %s%s%" PRIu64, entry->name, entry->kind == LINE ? "" : ":",
                entry->count);
  for (uint32_t i = entry->first_child; entry->kind == LINE && i != RVP_NONE;
       i = entries[i].next_sibling)
    (void)fprintf(stream, " %s:%" PRIu64, entries[i].name, entries[i].count);
  (void)fputc('\n', stream);
}

static bool write_samples(struct samples *samples, FILE *stream, struct rvp_error *error) {
  uint32_t at;
  if (!link_entries(samples, &at)) return rvp_fail_memory(error);
  if (at == RVP_NONE)
    return rvp_fail(error, "no function that ran has debug information; build with -g");
  const struct entry *entries = samples->entries;
  for (int depth = 0; at != RVP_NONE;) {
    write_entry(entries, at, depth, stream);
    if (entries[at].kind != LINE && entries[at].first_child != RVP_NONE) {
      at = entries[at].first_child;
      depth++;
      continue;
    }
    for (; depth && entries[at].next_sibling == RVP_NONE; depth--) at = entries[at].parent;
    at = entries[at].next_sibling;
  }
  return true;
}

bool rvp_export_llvm_sample(const struct rvp_profile *profile,
                            const struct rvp_export_options *options, FILE *stream,
                            struct rvp_error *error) {
  struct samples samples = {.texts = rvp_profile_new(), .outcomes = rvp_location_outcomes(profile)};
  struct rvp_given_elfs given;
  bool ok =
      rvp_given_elfs_read(&given, (struct rvp_words){options->elfs, options->elf_count}, error) &&
      ((samples.texts && samples.outcomes) || rvp_fail_memory(error)) &&
      rvp_visit_elfs(profile, &given, add_elf, &samples, error) &&
      rvp_given_elfs_conclude(&given, error) && write_samples(&samples, stream, error);
  rvp_given_elfs_free(&given);
  rvp_profile_free(samples.texts);
  rvp_map_free(&samples.index);
  free(samples.outcomes);
  free(samples.entries);
  return ok;
}
