#include "profile/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "support/order.h"

const char *rvp_path_tail(const char *path, unsigned parts) {
  const char *tail = path + strlen(path);
  for (; parts && tail > path; tail--)
    if ((tail[-1] == '/' || tail[-1] == '\\') && --parts == 0) break;
  return tail;
}

int rvp_compare_identities(const struct rvp_function *a, const struct rvp_function *b,
                           unsigned parts) {
  int order = rvp_compare(a->kind, b->kind);
  if (!order) order = strcmp(a->name, b->name);
  return order ? order : strcmp(rvp_path_tail(a->file, parts), rvp_path_tail(b->file, parts));
}

int rvp_compare_places(const struct rvp_function *a, const struct rvp_function *b) {
  int order = strcmp(a->file, b->file);
  if (!order) order = rvp_compare(a->line, b->line);
  if (!order) order = strcmp(a->symbol, b->symbol);
  if (!order) order = rvp_compare(a->address, b->address);
  return order ? order : rvp_compare(a->size, b->size);
}

int rvp_compare_elfs(const struct rvp_elf *a, const struct rvp_elf *b) {
  int order = strcmp(a->path, b->path);
  if (!order) order = strcmp(a->build_id, b->build_id);
  return order ? order : rvp_compare(a->xlen, b->xlen);
}

bool rvp_catalog_init(struct rvp_catalog *catalog) {
  *catalog = (struct rvp_catalog){.profile = rvp_profile_new()};
  return catalog->profile != NULL;
}

void rvp_catalog_free(struct rvp_catalog *catalog) {
  rvp_profile_free(catalog->profile);
  rvp_map_free(&catalog->functions);
  rvp_map_free(&catalog->file_names);
  rvp_map_free(&catalog->elfs);
}

uint32_t rvp_catalog_file_name(struct rvp_catalog *catalog, const char *path) {
  const char *name = rvp_profile_text(catalog->profile, rvp_path_tail(path, 1));
  uint32_t *slot = name ? rvp_map_slot(&catalog->file_names, (uintptr_t)name, 0) : NULL;
  if (!slot) return RVP_NONE;
  if (*slot == RVP_NONE) *slot = (uint32_t)catalog->file_names.count;
  return *slot;
}

/* The ELF's index in the catalog, or RVP_NONE without memory. */
static uint32_t add_elf(struct rvp_catalog *catalog, const struct rvp_elf *input) {
  struct rvp_profile *known = catalog->profile;
  struct rvp_elf elf = {rvp_profile_text(known, input->path),
                        rvp_profile_text(known, input->build_id), input->xlen,
                        rvp_profile_text(known, input->arch)};
  if (!elf.path || !elf.arch || !elf.build_id) return RVP_NONE;
  /* Texts are aligned, so the lowest bit of their address is free. */
  uint32_t *slot =
      rvp_map_slot(&catalog->elfs, (uintptr_t)elf.path, (uintptr_t)elf.build_id | (elf.xlen == 64));
  if (!slot) return RVP_NONE;
  /* Builds without an id may differ in this alone. The order of merging must not choose. */
  if (*slot != RVP_NONE && strcmp(elf.arch, known->elfs[*slot].arch) > 0) known->elfs[*slot] = elf;
  if (*slot == RVP_NONE && RVP_APPEND(known->elfs, known->elf_count, &elf))
    *slot = known->elf_count - 1;
  return *slot;
}

static bool describe(struct rvp_profile *known, struct rvp_function *function,
                     const struct rvp_function *input, uint32_t elf) {
  const char *symbol = rvp_profile_text(known, input->symbol);
  const char *file = rvp_profile_text(known, input->file);
  if (!symbol || !file) return false;
  function->symbol = symbol;
  function->file = file;
  function->line = input->line;
  function->elf = elf;
  function->address = input->address;
  function->size = input->size;
  return true;
}

static bool sorts_first(const struct rvp_profile *known, const struct rvp_function *input,
                        uint32_t elf, const struct rvp_function *function) {
  int order = rvp_compare_places(input, function);
  if (order) return order < 0;
  if (elf == RVP_NONE || function->elf == RVP_NONE) return elf != RVP_NONE;
  return rvp_compare_elfs(&known->elfs[elf], &known->elfs[function->elf]) < 0;
}

/* `elf` is an index in the catalog. Returns the function's, or RVP_NONE without memory. */
static uint32_t add_function(struct rvp_catalog *catalog, const struct rvp_function *input,
                             uint32_t elf, uint32_t rank) {
  struct rvp_profile *known = catalog->profile;
  const char *name = rvp_profile_text(known, input->name);
  uint32_t file_name = rvp_catalog_file_name(catalog, input->file);
  if (!name || file_name == RVP_NONE) return RVP_NONE;
  uint32_t *slot = rvp_map_slot(&catalog->functions, (uintptr_t)name,
                                rvp_pair(file_name, rank * (RVP_PSEUDO + 1) + input->kind));
  if (!slot) return RVP_NONE;
  if (*slot == RVP_NONE) {
    struct rvp_function first = {
        .name = name, .namesake = rank, .kind = input->kind, .category = input->category};
    if (describe(known, &first, input, elf) &&
        RVP_APPEND(known->functions, known->function_count, &first))
      *slot = known->function_count - 1;
    return *slot;
  }
  struct rvp_function *function = &known->functions[*slot];
  if (input->category > function->category) function->category = input->category;
  if (sorts_first(known, input, elf, function) && !describe(known, function, input, elf))
    return RVP_NONE;
  return *slot;
}

int rvp_compare_ranks(const struct rvp_function *a, const struct rvp_function *b) {
  int order = rvp_compare_identities(a, b, 1);
  if (!order) order = rvp_compare(a->namesake, b->namesake);
  return order ? order : rvp_compare_places(a, b);
}

static int by_rank(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_profile *profile = context;
  return rvp_compare_ranks(&profile->functions[a], &profile->functions[b]);
}

uint32_t *rvp_catalog_add(struct rvp_catalog *catalog, const struct rvp_profile *input) {
  uint32_t *order = rvp_order(input->function_count, by_rank, input);
  uint32_t *elfs = rvp_indices(input->elf_count), *functions = rvp_indices(input->function_count);
  bool ok = order && elfs && functions;
  for (uint32_t i = 0; ok && i < input->elf_count; i++) {
    elfs[i] = add_elf(catalog, &input->elfs[i]);
    ok = elfs[i] != RVP_NONE;
  }
  for (uint32_t i = 0, rank = 0; ok && i < input->function_count; i++) {
    const struct rvp_function *function = &input->functions[order[i]];
    rank =
        i && !rvp_compare_identities(&input->functions[order[i - 1]], function, 1) ? rank + 1 : 0;
    if (rank < function->namesake) rank = function->namesake;
    functions[order[i]] = add_function(catalog, function, rvp_look_up(elfs, function->elf), rank);
    ok = functions[order[i]] != RVP_NONE;
  }
  free(order);
  free(elfs);
  if (ok) return functions;
  free(functions);
  return NULL;
}
