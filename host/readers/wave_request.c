#include "readers/wave_request.h"

enum { MOST_INDEX_DIGITS = 7 };

/* The monitor's ports, then the names that plain traces give them. */
static const char *const role_names[RVP_ROLE_PENDING][2] = {
    [RVP_ROLE_PC] = {"pc_rdata", "pc"},       [RVP_ROLE_VALID] = {"valid", "valid"},
    [RVP_ROLE_INSN] = {"insn", "insn"},       [RVP_ROLE_TRAP] = {"trap", "trap"},
    [RVP_ROLE_INTR] = {"intr", "intr"},       [RVP_ROLE_RD] = {"rd_addr", "rd"},
    [RVP_ROLE_WDATA] = {"rd_wdata", "wdata"}, [RVP_ROLE_WRITES] = {"we", "we"},
    [RVP_ROLE_CLOCK] = {"clk", "clock"},      [RVP_ROLE_RESET] = {"reset", "reset"},
    [RVP_ROLE_HART] = {"hart_id", "hart"},    [RVP_ROLE_REQUESTS] = {"requests", "requests"},
};

static bool take_index(struct rvp_text *text, uint32_t *index) {
  uint64_t value;
  size_t digits = rvp_take_decimal(text, &value);
  *index = (uint32_t)value;
  return digits && digits <= MOST_INDEX_DIGITS;
}

/* VHDL and old Verilators use round brackets. */
static bool take_last_brackets(struct rvp_text *name, struct rvp_brackets *brackets) {
  if (name->at == name->end || (name->end[-1] != ']' && name->end[-1] != ')')) return false;
  const char *open = memrchr(name->at, name->end[-1] == ']' ? '[' : '(', rvp_text_length(*name));
  if (!open) return false;
  struct rvp_text inside = {open + 1, name->end - 1};
  if (!take_index(&inside, &brackets->left)) return false;
  brackets->right = brackets->left;
  brackets->is_range = rvp_take(&inside, ":");
  if ((brackets->is_range && !take_index(&inside, &brackets->right)) || inside.at != inside.end)
    return false;
  name->end = open;
  return true;
}

struct rvp_indexed_name rvp_split_indices(struct rvp_text name) {
  struct rvp_indexed_name split = {.base = name};
  struct rvp_brackets brackets;
  for (; split.count < 2 && take_last_brackets(&split.base, &brackets); split.count++) {
    split.brackets[1] = split.brackets[0];
    split.brackets[0] = brackets;
  }
  return split;
}

bool rvp_request_scope(struct rvp_wave_request *request, const char *path,
                       struct rvp_error *error) {
  if (!*path) return rvp_fail(error, "--scope needs a path, such as top.core");
  if (request->scope_count == RVP_MOST_SCOPES)
    return rvp_fail(error, "--scope is given more than %d times", RVP_MOST_SCOPES);
  request->scopes[request->scope_count++] = path;
  return true;
}

static struct rvp_text without_blanks(const char *at, const char *end) {
  struct rvp_text text = rvp_text_trimmed((struct rvp_text){at, end});
  rvp_take_blanks(&text);
  return text;
}

static bool parse_assignment(const char *at, const char *end, struct rvp_assignment *assignment) {
  const char *equals = memchr(at, '=', (size_t)(end - at));
  if (!equals) return false;
  struct rvp_text name = without_blanks(equals + 1, end);
  assignment->role_name = without_blanks(at, equals);
  assignment->level = rvp_text_is(name, "1");
  assignment->is_tied = assignment->level || rvp_text_is(name, "0");
  assignment->is_inverted = rvp_take(&name, "!") || rvp_take(&name, "~");
  assignment->name = rvp_split_indices(name);
  return rvp_text_length(assignment->name.base);
}

bool rvp_request_signals(struct rvp_wave_request *request, const char *list,
                         struct rvp_error *error) {
  for (const char *at = list, *end;; at = end + 1) {
    end = strchrnul(at, ',');
    if (request->assignment_count == RVP_MOST_ASSIGNMENTS)
      return rvp_fail(error, "--signals names more than %d signals", RVP_MOST_ASSIGNMENTS);
    if (!parse_assignment(at, end, &request->assignments[request->assignment_count++]))
      return rvp_fail(error, "--signals=%s: give ROLE=NAME, as in valid=wb_valid,pc=wb_pc", list);
    if (!*end) return true;
  }
}

static enum rvp_role role_named(const struct rvp_wave_request *request, struct rvp_text name) {
  for (unsigned i = 0; i < request->counter_count; i++)
    if (rvp_text_is(name, request->counters[i])) return RVP_ROLE_COUNTER + i;
  rvp_take(&name, "rvfi_");
  for (enum rvp_role role = 0; role < RVP_ROLE_PENDING; role++)
    if (rvp_text_is(name, role_names[role][0]) || rvp_text_is(name, role_names[role][1]))
      return role;
  return RVP_ROLES;
}

static const char *fault_of(const struct rvp_wave_request *request,
                            const struct rvp_assignment *assignment) {
  enum rvp_role role = assignment->role;
  if (role == RVP_ROLES)
    return "is no role; they are clk, reset, valid, pc, insn, trap, intr, rd, wdata, we, hart, "
           "requests and the names in --counters";
  if (assignment->is_tied && (role == RVP_ROLE_PC || role == RVP_ROLE_CLOCK))
    return "needs a signal, not a constant";
  if (role >= RVP_CHANNEL_ROLES && rvp_count_assigned(request, role) > 1)
    return "is given twice; for several harts, repeat --scope";
  return NULL;
}

bool rvp_resolve_roles(struct rvp_wave_request *request, const struct rvp_options *options,
                       struct rvp_error *error) {
  request->counter_count = options->counters.count;
  for (unsigned i = 0; i < request->counter_count; i++)
    request->counters[i] = options->counters.items[i];
  for (unsigned i = 0; i < request->assignment_count; i++) {
    struct rvp_assignment *assignment = &request->assignments[i];
    assignment->role = role_named(request, assignment->role_name);
    const char *fault = fault_of(request, assignment);
    if (fault)
      return rvp_fail(error, "--signals: %.*s %s", (int)rvp_text_length(assignment->role_name),
                      assignment->role_name.at, fault);
  }
  return true;
}

unsigned rvp_count_assigned(const struct rvp_wave_request *request, enum rvp_role role) {
  unsigned count = 0;
  for (unsigned i = 0; i < request->assignment_count; i++)
    count += request->assignments[i].role == role;
  return count;
}
