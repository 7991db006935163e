#include "code/spaces.h"

#include <string.h>

enum { SETS = 128, WAYS = 8 };

void rvp_spaces_open(struct rvp_spaces *spaces, struct rvp_arena *arena) {
  *spaces = (struct rvp_spaces){
      .global = rvp_reserve(arena, 1, sizeof *spaces->global),
      .processes = rvp_reserve(arena, (size_t)SETS * WAYS, sizeof *spaces->processes),
      .uses = rvp_reserve(arena, (size_t)SETS * WAYS, sizeof *spaces->uses)};
}

uint64_t rvp_root_of(uint64_t satp, unsigned xlen) {
  bool is_narrow = xlen == 32 || (!xlen && !(satp >> 32));
  if (!(is_narrow ? satp >> 31 : satp >> 60)) return 0;
  return satp % (UINT64_C(1) << (is_narrow ? 22 : 44)) + 1;
}

struct rvp_space *rvp_space_of(struct rvp_spaces *spaces, uint64_t root) {
  if (!root) return spaces->global;
  struct rvp_space_use *set = &spaces->uses[(size_t)(rvp_hash(root, 0) % SETS) * WAYS], *use = set;
  for (struct rvp_space_use *way = set; way < set + WAYS && use->root != root; way++)
    if (way->root == root || way->turn < use->turn) use = way;
  struct rvp_space *space = &spaces->processes[use - spaces->uses];
  if (use->root != root) rvp_space_clear(space);
  *use = (struct rvp_space_use){root, ++spaces->turn};
  space->root = root;
  return space;
}

void rvp_space_clear(struct rvp_space *space) {
  space->count = 0;
  memset(space->searched, 0, sizeof space->searched);
}

struct rvp_binding rvp_space_find(const struct rvp_space *space, uint64_t pc) {
  uint64_t before = pc % RVP_PAGE_SIZE, after = RVP_PAGE_SIZE - before;
  for (const struct rvp_binding *each = space->bindings; each < space->bindings + space->count;
       each++) {
    if (rvp_binding_holds(each, pc)) return *each;
    if (pc - (each->start + each->size) < before) before = pc - (each->start + each->size);
    if (each->start - pc < after) after = each->start - pc;
  }
  return (struct rvp_binding){pc - before, before + after, space->root ? RVP_HOMELESS : 0,
                              .file = RVP_NONE};
}

uint64_t rvp_space_address(const struct rvp_space *space, uint64_t home) {
  for (const struct rvp_binding *each = space->bindings; each < space->bindings + space->count;
       each++)
    if (rvp_binding_holds(each, home - each->shift)) return home - each->shift;
  return rvp_untagged(home);
}

void rvp_space_unbind(struct rvp_space *space, struct rvp_binding binding) {
  uint32_t kept = 0;
  for (const struct rvp_binding *each = space->bindings; each < space->bindings + space->count;
       each++)
    if (!rvp_binding_holds(each, binding.start) && !rvp_binding_holds(&binding, each->start))
      space->bindings[kept++] = *each;
  space->count = kept;
}

void rvp_space_bind(struct rvp_space *space, struct rvp_binding binding) {
  rvp_space_unbind(space, binding);
  if (space->count == RVP_MOST_BINDINGS) rvp_space_unbind(space, space->bindings[0]);
  if (space->root || binding.shift || binding.is_overlay) space->bindings[space->count++] = binding;
}

void rvp_space_note_new_code(struct rvp_space *space, bool has_overlays) {
  if (has_overlays) memset(space->searched, 0, sizeof space->searched);
  for (uint32_t i = space->count; i-- > 0;) {
    struct rvp_binding *binding = &space->bindings[i];
    binding->is_stale = binding->file != RVP_NONE && !binding->is_whole;
    if (binding->is_overlay) rvp_space_unbind(space, *binding);
  }
}

uint32_t *rvp_space_failures(struct rvp_space *space, uint64_t pc) {
  uint64_t page = pc / RVP_PAGE_SIZE;
  struct rvp_searched_page *searched = &space->searched[page % RVP_SEARCHED_PAGES];
  if (searched->page != page) *searched = (struct rvp_searched_page){page, 0};
  return &searched->failures;
}
