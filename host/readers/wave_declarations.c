#include "readers/wave_declarations.h"

#include <ctype.h>

#include "support/array.h"

static const char too_long[] = "a signal's path is longer than 4,096 characters";

static const char *const rvfi_names[RVP_RVFI_MEANINGS] = {
    [RVP_ROLE_PC] = "pc_rdata",    [RVP_ROLE_VALID] = "valid", [RVP_ROLE_INSN] = "insn",
    [RVP_ROLE_TRAP] = "trap",      [RVP_ROLE_INTR] = "intr",   [RVP_ROLE_RD] = "rd_addr",
    [RVP_ROLE_WDATA] = "rd_wdata",
};

/* The likeliest first: a module with clk_i and clk has gated the latter. A reset whose name does
 * not show its polarity is not here. */
static const struct {
  const char *name;
  enum rvp_wave_meaning meaning;
} known_names[] = {
    {"clk_i", RVP_MEANS_CLOCK},
    {"i_clk", RVP_MEANS_CLOCK},
    {"clk", RVP_MEANS_CLOCK},
    {"clock", RVP_MEANS_CLOCK},
    {"resetn", RVP_MEANS_RESET_LOW},
    {"rst_ni", RVP_MEANS_RESET_LOW},
    {"reset_n", RVP_MEANS_RESET_LOW},
    {"rst_n", RVP_MEANS_RESET_LOW},
    {"rstn", RVP_MEANS_RESET_LOW},
    {"hart_id_i", RVP_MEANS_HART},
    {"hart_id", RVP_MEANS_HART},
    {"mhartid_i", RVP_MEANS_HART},
    {"mhartid", RVP_MEANS_HART},
    {"hartid", RVP_MEANS_HART},
    {"irq", RVP_PICORV32_IRQ},
    {"irq_pending", RVP_PICORV32_PENDING},
    {"eoi", RVP_PICORV32_EOI},
    {"core_sleep_o", RVP_IBEX_SLEEP},
    {"irq_software_i", RVP_IBEX_SOFTWARE},
    {"irq_timer_i", RVP_IBEX_TIMER},
    {"irq_external_i", RVP_IBEX_EXTERNAL},
    {"irq_fast_i", RVP_IBEX_FAST},
    {"irq_nm_i", RVP_IBEX_NMI},
    {"perf_iside_wait", RVP_IBEX_FETCH_STALL},
    {"perf_dside_wait", RVP_IBEX_DATA_STALL},
};

static bool drop_end(struct rvp_text *text, const char *word) {
  size_t length = strlen(word);
  if (rvp_text_length(*text) < length || strncasecmp(text->end - length, word, length) != 0)
    return false;
  text->end -= length;
  return true;
}

bool rvp_path_ends_in(struct rvp_text path, struct rvp_text names) {
  size_t length = rvp_text_length(names);
  if (rvp_text_length(path) < length) return false;
  const char *start = path.end - length;
  return (start == path.at || start[-1] == '.') && strncasecmp(start, names.at, length) == 0;
}

/* Writes a name behind the open scopes, fit for a message. Returns the whole path's end. */
static char *append(struct rvp_declarations *declared, struct rvp_text name) {
  rvp_take(&name, "\\");
  if (declared->path_length + rvp_text_length(name) + 2 > sizeof declared->path) return NULL;
  char *end = declared->path + declared->path_length;
  for (; name.at < name.end; name.at++) *end++ = isgraph((uint8_t)*name.at) ? *name.at : (char)'?';
  return end;
}

const char *rvp_enter_scope(struct rvp_declarations *declared, struct rvp_text scope) {
  if (declared->depth == RVP_DEEPEST_SCOPE) return "its scopes nest more than 256 deep";
  char *end = append(declared, scope);
  if (!end) return too_long;
  declared->scopes[++declared->depth] = (struct rvp_open_scope){
      .count = declared->count,
      .path_length = declared->path_length,
      .names_length = declared->names_length,
  };
  *end++ = '.';
  declared->path_length = (size_t)(end - declared->path);
  return NULL;
}

/* Nearly every scope has a clock. One with no port in or below it is kept only while there is room
 * to spare, in case it opens again, as Icarus's do for each argument of $dumpvars. */
void rvp_leave_scope(struct rvp_declarations *declared) {
  if (!declared->depth) return;
  const struct rvp_open_scope *scope = &declared->scopes[declared->depth--];
  bool is_crowded = declared->count > RVP_MOST_VARIABLES / 4 ||
                    declared->names_length > sizeof declared->names / 4;
  if (is_crowded && !scope->is_needed) {
    declared->count = scope->count;
    declared->names_length = scope->names_length;
  }
  for (uint32_t i = scope->count; i < declared->count; i++)
    if (!declared->variables[i].likeness) declared->variables[i].likeness = scope->likeness | 1;
  declared->scopes[declared->depth].is_needed |= scope->is_needed;
  declared->path_length = scope->path_length;
}

/* The last brackets give bits if they fit the width. An index before those is an element's. */
static void place(struct rvp_wave_variable *variable, const struct rvp_indexed_name *name) {
  if (!name->count) return;
  const struct rvp_brackets *last = &name->brackets[name->count - 1];
  bool are_bits = last->is_range || variable->width == 1;
  if (are_bits && last->left - last->right == variable->width - 1) variable->low_bit = last->right;
  if (last->right - last->left == variable->width - 1 && last->left < last->right)
    variable->ascends_to = last->right;
  variable->is_element = name->count > are_bits && !name->brackets[0].is_range;
  variable->element = variable->is_element ? name->brackets[0].left : 0;
}

static bool keep(struct rvp_declarations *declared, struct rvp_wave_variable variable,
                 struct rvp_text path, const char *stem_end, unsigned meaning) {
  size_t length = rvp_text_length(path);
  if (declared->count == RVP_MOST_VARIABLES ||
      declared->names_length + length >= sizeof declared->names)
    return false;
  variable.path = memcpy(declared->names + declared->names_length, path.at, length);
  declared->names[declared->names_length + length] = '\0';
  declared->names_length += length + 1;
  variable.stem_length = (uint32_t)(stem_end - path.at);
  variable.path_hash = rvp_hash_bytes(path);
  variable.stem_hash = rvp_hash_bytes((struct rvp_text){path.at, stem_end});
  variable.meaning = meaning;
  declared->variables[declared->count++] = variable;
  if (meaning < RVP_RVFI_MEANINGS || meaning >= RVP_MEANS_ASSIGNED)
    declared->scopes[declared->depth].is_needed = true;
  return true;
}

/* Such as sys_clk, aclk or clk_core, but no clock's enable. */
static bool is_like_a_clock(struct rvp_text name) {
  if (!drop_end(&name, "_i")) drop_end(&name, "_in");
  if (drop_end(&name, "clk") || drop_end(&name, "clock")) return true;
  if (drop_end(&name, "en") || drop_end(&name, "enable")) return false;
  return rvp_text_length(name) >= 3 && strncasecmp(name.at, "clk", 3) == 0;
}

/* Keeps a variable if its own name has a meaning. False without room. */
static bool keep_known(struct rvp_declarations *declared, struct rvp_wave_variable variable,
                       struct rvp_text path, struct rvp_text name) {
  struct rvp_text bare = name;
  if (!drop_end(&bare, "_o")) drop_end(&bare, "_i");
  for (unsigned meaning = 0; meaning < RVP_RVFI_MEANINGS; meaning++) {
    struct rvp_text prefix = bare;
    if (drop_end(&prefix, rvfi_names[meaning]) && drop_end(&prefix, "rvfi_"))
      return keep(declared, variable, path, prefix.end, meaning);
  }
  for (; variable.rank < RVP_LENGTH(known_names); variable.rank++)
    if (rvp_text_is(name, known_names[variable.rank].name))
      return keep(declared, variable, path, name.at, known_names[variable.rank].meaning);
  return variable.width != 1 || !is_like_a_clock(name) ||
         keep(declared, variable, path, name.at, RVP_MEANS_CLOCK);
}

const char *rvp_declare_variable(struct rvp_declarations *declared,
                                 const struct rvp_wave_request *request, struct rvp_text name,
                                 uint32_t width, struct rvp_wave_code code) {
  declared->scopes[declared->depth].likeness += rvp_hash_bytes(name);
  char *end = append(declared, name);
  if (!end) return too_long;
  struct rvp_indexed_name split =
      rvp_split_indices((struct rvp_text){declared->path + declared->path_length, end});
  struct rvp_wave_variable variable = {.code = code, .width = width};
  place(&variable, &split);

  /* A flattened design has scopes within its names, and no modules that could be alike. */
  struct rvp_text path = {declared->path, split.base.end}, last = split.base;
  const char *dot = memrchr(last.at, '.', rvp_text_length(last));
  if (dot) {
    last.at = dot + 1;
    variable.likeness = rvp_hash_bytes(path);
  }
  bool fits = keep_known(declared, variable, path, last);
  for (unsigned i = 0; fits && i < request->assignment_count; i++)
    if (!request->assignments[i].is_tied &&
        rvp_path_ends_in(path, request->assignments[i].name.base))
      fits = keep(declared, variable, path, last.at, RVP_MEANS_ASSIGNED + i);
  return fits ? NULL
              : "too many of its signals have the names that rvprof looks for; dump fewer "
                "scopes, or give longer paths in --signals";
}
