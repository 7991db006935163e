#include "cli/counted_elf.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "image/identity.h"
#include "profile/executions.h"
#include "profile/locations.h"
#include "support/order.h"

struct rvp_given_elf {
  const char *path;
  uint32_t checksum;
  bool has_run;
};

/* What a profile knows of its instructions. */
struct evidence {
  const struct rvp_profile *profile;
  struct rvp_execution *rows; /* By ELF. */
  uint32_t row_count;
  uint64_t *costs;
  struct rvp_outcomes *outcomes;
};

static struct rvp_image *open_image(const char *path, struct rvp_error *error) {
  return rvp_image_open((char *[]){(char *)path}, 1, error);
}

bool rvp_given_elfs_read(struct rvp_given_elfs *given, struct rvp_words paths,
                         struct rvp_error *error) {
  *given = (struct rvp_given_elfs){0};
  for (uint32_t i = 0; i < paths.count; i++) {
    struct rvp_image *image = open_image(paths.items[i], error);
    if (!image) return false;
    struct rvp_given_elf elf = {paths.items[i], rvp_image_checksum(image, 0), .has_run = false};
    rvp_image_free(image);
    if (!RVP_APPEND(given->items, given->count, &elf)) return rvp_fail_memory(error);
  }
  return true;
}

void rvp_given_elfs_free(struct rvp_given_elfs *given) { free(given->items); }

static bool fail_as_other_build(const char *path, const char *cause, struct rvp_error *error) {
  return rvp_fail(error,
                  "%s is not the ELF that ran: %s; give that one with --elf, or run this one", path,
                  cause);
}

bool rvp_given_elfs_conclude(const struct rvp_given_elfs *given, struct rvp_error *error) {
  for (uint32_t i = 0; i < given->count; i++)
    if (!given->items[i].has_run)
      return fail_as_other_build(given->items[i].path, "its code differs", error);
  if (given->left_out)
    (void)rvp_complain(RVP_EXIT_DONE, "left out the ELFs that --elf does not give: %" PRIu32,
                       given->left_out);
  return true;
}

/* The given file for one of a profile's ELFs, or NULL. Without a checksum, the name must tell. */
static const char *given_path(struct rvp_given_elfs *given, const struct rvp_profile *profile,
                              const struct rvp_elf *elf) {
  const char *path = NULL;
  for (uint32_t i = 0; i < given->count; i++) {
    struct rvp_given_elf *file = &given->items[i];
    bool is_namesake = strcmp(basename(file->path), basename(elf->path)) == 0;
    if (elf->checksum ? file->checksum != elf->checksum : !is_namesake && profile->elf_count > 1)
      continue;
    file->has_run = true;
    if (!path || is_namesake) path = file->path;
  }
  given->left_out += !path;
  return path;
}

static bool has_doubt(const struct rvp_profile *profile, const char *code) {
  for (uint32_t i = 0; i < profile->warning_count; i++)
    if (strcmp(profile->warnings[i].doubt.code, code) == 0) return true;
  return false;
}

static uint64_t executed_at(const struct evidence *evidence, uint32_t location) {
  return evidence->costs[(size_t)location * evidence->profile->metric_count + RVP_INSTRUCTIONS];
}

/* An ELF may have run both at its offset and where it was linked, as a loader that copies itself
 * does. Gives whether the ELF has the instruction that ran. */
static bool find_linked_address(const struct rvp_counted_elf *counted, uint64_t offset,
                                const struct rvp_location *location, uint64_t *linked) {
  uint64_t mask = counted->isa.xlen == 32 ? UINT32_MAX : UINT64_MAX;
  const uint64_t addresses[] = {(location->address - offset) & mask, location->address};
  *linked = addresses[0];
  for (size_t i = 0; i < RVP_LENGTH(addresses); i++) {
    uint32_t word = rvp_image_place(counted->image, addresses[i]).word;
    if (location->word ? word != location->word : !word) continue;
    *linked = addresses[i];
    return true;
  }
  return false;
}

static bool lay_counts(struct rvp_counted_elf *counted, const struct rvp_elf *elf,
                       const struct evidence *evidence, uint32_t first, uint32_t end,
                       struct rvp_error *error) {
  const struct rvp_profile *profile = evidence->profile;
  /* Where the checksum vouches for the file, the run has judged the words that differ. */
  bool must_match = !elf->checksum || has_doubt(profile, "wrong-elf");
  bool is_replaced = has_doubt(profile, "code-overlaid") || has_doubt(profile, "code-overwritten");
  for (const struct rvp_execution *row = evidence->rows + first; row < evidence->rows + end;
       row++) {
    const struct rvp_location *location = &profile->locations[row->location];
    uint64_t linked;
    bool matches = find_linked_address(counted, elf->offset, location, &linked);
    if (!matches && must_match && location->word) {
      rvp_error_set(error, "the instruction at 0x%" PRIx64 " differs", location->address);
      return fail_as_other_build(counted->path, error->text, error);
    }
    uint32_t instruction = rvp_listing_find(&counted->listing, linked);
    if (instruction == RVP_NONE || (!matches && is_replaced)) continue;
    struct rvp_instruction_count *count = &counted->counts[instruction];
    const struct rvp_branch *branch = evidence->outcomes[row->location].branch;
    count->executed += row->executed;
    count->taken += row->taken;
    count->location = row->location;
    count->lacks_outcomes |= !branch || branch->executed != executed_at(evidence, row->location);
  }
  return true;
}

static bool open_counted(struct rvp_counted_elf *counted, const struct rvp_elf *elf,
                         struct rvp_error *error) {
  counted->image = open_image(counted->path, error);
  if (!counted->image) return rvp_fail(error, "%s; if it has moved, give --elf", error->text);
  const struct rvp_image_file *file = rvp_image_file(counted->image, 0);
  counted->isa = file->isa;
  if (elf->checksum && elf->checksum != rvp_image_checksum(counted->image, 0))
    return fail_as_other_build(counted->path, "its code differs", error);
  if (*elf->build_id && strcmp(elf->build_id, file->build_id) != 0)
    return fail_as_other_build(counted->path, "its build ID differs", error);
  if (!rvp_listing_read(&counted->listing, counted->image)) return rvp_fail_memory(error);
  counted->counts = calloc((size_t)counted->listing.instruction_count + 1, sizeof *counted->counts);
  return counted->counts || rvp_fail_memory(error);
}

static int by_elf(const void *a, const void *b) {
  const struct rvp_execution *first = a, *second = b;
  return rvp_compare(rvp_pair(first->elf, first->location),
                     rvp_pair(second->elf, second->location));
}

static bool gather(struct evidence *evidence, struct rvp_error *error) {
  const struct rvp_profile *profile = evidence->profile;
  if (!profile->elf_count)
    return rvp_fail(error, "the run was given no ELF; profile it again, with one");
  evidence->rows = rvp_executions(profile, &evidence->row_count);
  evidence->costs = rvp_location_costs(profile);
  evidence->outcomes = rvp_location_outcomes(profile);
  if (!evidence->rows || !evidence->costs || !evidence->outcomes) return rvp_fail_memory(error);
  qsort(evidence->rows, evidence->row_count, sizeof *evidence->rows, by_elf);
  uint64_t in_elfs = 0, in_rows = 0;
  for (uint32_t i = 0; i < profile->location_count; i++)
    if (rvp_location_elf(profile, i) != RVP_NONE) in_elfs += executed_at(evidence, i);
  for (uint32_t i = 0; i < evidence->row_count; i++) in_rows += evidence->rows[i].executed;
  return in_rows >= in_elfs ||
         rvp_fail(error,
                  "this merge of several ELFs was filtered, or made by release 1, so it does "
                  "not tell which of them ran what; use the runs themselves");
}

/* The run's own warning speaks of lines, and not of what that does to a verdict. */
static void tell_of_lost_addresses(const struct evidence *evidence) {
  uint64_t lost = evidence->profile->totals[RVP_INSTRUCTIONS];
  for (uint32_t i = 0; i < evidence->profile->location_count; i++) lost -= executed_at(evidence, i);
  if (lost)
    (void)rvp_complain(RVP_EXIT_DONE,
                       "warning: a full table lost the addresses of %" PRIu64
                       " instructions, so code that ran may count as never run",
                       lost);
}

bool rvp_visit_elfs(const struct rvp_profile *profile, struct rvp_given_elfs *given,
                    rvp_elf_visitor *visit, void *context, struct rvp_error *error) {
  struct evidence evidence = {.profile = profile};
  bool ok = gather(&evidence, error);
  for (uint32_t i = 0, first = 0, end = 0; ok && i < profile->elf_count; i++, first = end) {
    while (end < evidence.row_count && evidence.rows[end].elf == i) end++;
    const struct rvp_elf *elf = &profile->elfs[i];
    struct rvp_counted_elf counted = {
        profile, .path = given->count ? given_path(given, profile, elf) : elf->path};
    if (!counted.path) continue;
    ok = open_counted(&counted, elf, error) &&
         lay_counts(&counted, elf, &evidence, first, end, error) && visit(&counted, context, error);
    free(counted.counts);
    rvp_listing_free(&counted.listing);
    rvp_image_free(counted.image);
  }
  if (ok) tell_of_lost_addresses(&evidence);
  free(evidence.rows);
  free(evidence.costs);
  free(evidence.outcomes);
  return ok;
}
