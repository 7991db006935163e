#include "readers/wave_ports.h"

enum { LONGEST_LIST = 700, KNOWN_CORE_MERIT = RVP_RVFI_MEANINGS };

void rvp_list_name(struct rvp_error *message, unsigned *count, struct rvp_text name) {
  size_t length = strlen(message->text);
  if (length >= 3 && strcmp(message->text + length - 3, "...") == 0) return;
  if (*count && length + rvp_text_length(name) > LONGEST_LIST) name = rvp_text_of("...");
  rvp_error_set(message, "%s%s %.*s", message->text, (*count)++ ? "," : "",
                (int)rvp_text_length(name), name.at);
}

struct rvp_text rvp_port_name(const struct rvp_wave_port *port) {
  struct rvp_text name = {port->pc->path, port->pc->path + port->pc->stem_length};
  if (name.at == name.end) return rvp_text_of(".");
  name.end -= name.end[-1] == '.';
  return name;
}

bool rvp_stem_encloses(const struct rvp_wave_variable *outer,
                       const struct rvp_wave_variable *inner) {
  size_t length = outer->stem_length;
  return length <= inner->stem_length && (!length || outer->path[length - 1] == '.') &&
         memcmp(outer->path, inner->path, length) == 0;
}

static struct rvp_wave_port port_at(const struct rvp_declarations *declared,
                                    const struct rvp_wave_variable *pc) {
  struct rvp_wave_port port = {.pc = pc};
  bool has[RVP_MEANS_ASSIGNED] = {0};
  if (pc->meaning != RVP_ROLE_PC) return port;
  for (uint32_t i = 0; i < declared->count; i++) {
    const struct rvp_wave_variable *variable = &declared->variables[i];
    if (variable->stem_hash != pc->stem_hash || variable->meaning >= RVP_MEANS_ASSIGNED) continue;
    if (variable->meaning == RVP_ROLE_VALID && !port.valid) port.valid = variable;
    port.merit += variable->meaning < RVP_RVFI_MEANINGS && !has[variable->meaning];
    has[variable->meaning] = true;
  }
  /* Of Ibex's modules, those with core_sleep_o have the clock that runs on during sleep. */
  if (has[RVP_IBEX_NMI] && has[RVP_IBEX_SLEEP]) port.core = RVP_IBEX;
  if (has[RVP_PICORV32_PENDING] && has[RVP_PICORV32_EOI]) port.core = RVP_PICORV32;
  if (port.core) port.merit += KNOWN_CORE_MERIT;
  return port;
}

static bool is_listed(const struct rvp_wave_ports *ports, const struct rvp_wave_variable *pc) {
  for (unsigned i = ports->count; i--;)
    if (ports->all[i].pc->stem_hash == pc->stem_hash) return true;
  return false;
}

static bool find_ports(struct rvp_wave_ports *ports, const struct rvp_declarations *declared,
                       const struct rvp_wave_request *request, struct rvp_error *error) {
  unsigned pc_meaning = RVP_ROLE_PC;
  for (unsigned i = request->assignment_count; i--;)
    if (request->assignments[i].role == RVP_ROLE_PC) pc_meaning = RVP_MEANS_ASSIGNED + i;
  bool needs_valid = !rvp_count_assigned(request, RVP_ROLE_VALID);
  if (needs_valid && pc_meaning != RVP_ROLE_PC)
    return rvp_fail(error, "--signals names a pc, so it must name valid too; valid=1 means that "
                           "an instruction retires in every cycle");
  for (uint32_t i = 0; i < declared->count; i++) {
    const struct rvp_wave_variable *pc = &declared->variables[i];
    if (pc->meaning != pc_meaning || is_listed(ports, pc)) continue;
    if (ports->count == RVP_MOST_WAVE_PORTS)
      return rvp_fail(error, "more than %d of its scopes have a pc", RVP_MOST_WAVE_PORTS);
    ports->all[ports->count++] = port_at(declared, pc);
  }
  unsigned kept = 0;
  for (unsigned i = 0; i < ports->count; i++)
    if (ports->all[i].valid || !needs_valid) ports->all[kept++] = ports->all[i];
  ports->count = kept;
  return kept || rvp_fail(error, "no scope has both rvfi_valid and rvfi_pc_rdata; dump the core's "
                                 "RVFI port, or name other signals, as in "
                                 "--signals=valid=wb_valid,pc=wb_pc");
}

static bool show_one_core(const struct rvp_wave_port *a, const struct rvp_wave_port *b) {
  if (!a->valid || !b->valid) return a->pc->code.hash == b->pc->code.hash;
  return a->valid->code.hash == b->valid->code.hash || rvp_stem_encloses(a->pc, b->pc) ||
         rvp_stem_encloses(b->pc, a->pc);
}

static unsigned depth_of(const struct rvp_wave_port *port) {
  unsigned depth = 0;
  for (uint32_t i = 0; i < port->pc->stem_length; i++) depth += port->pc->path[i] == '.';
  return depth;
}

/* The deeper port has the core's own clock, and is no wrapper round several cores. */
static bool is_better(const struct rvp_wave_port *a, const struct rvp_wave_port *b) {
  if (a->merit != b->merit) return a->merit > b->merit;
  return depth_of(a) != depth_of(b) ? depth_of(a) > depth_of(b) : a < b;
}

static bool is_best_of_its_core(const struct rvp_wave_ports *ports,
                                const struct rvp_wave_port *port) {
  if (!port->is_candidate) return false;
  for (const struct rvp_wave_port *other = ports->all; other < ports->all + ports->count; other++)
    if (other->is_candidate && show_one_core(port, other) && is_better(other, port)) return false;
  return true;
}

static const char *last_name(const struct rvp_wave_variable *variable) {
  const char *dot = strrchr(variable->path, '.');
  return dot ? dot + 1 : variable->path;
}

/* Instances of one module are harts, as they are to a bind file. That does not hold for a pc that
 * the user has named, which each stage of a pipeline may have. */
static bool are_twins(const struct rvp_wave_port *a, const struct rvp_wave_port *b) {
  return a->valid && a->pc->likeness == b->pc->likeness &&
         strcmp(last_name(a->pc), last_name(b->pc)) == 0;
}

static bool choose_among_candidates(struct rvp_wave_ports *ports, struct rvp_error *error) {
  const struct rvp_wave_port *first = NULL;
  struct rvp_error list = {"several scopes fit:"};
  unsigned listed = 0;
  bool is_clear = true;
  for (struct rvp_wave_port *port = ports->all; port < ports->all + ports->count; port++) {
    if (!is_best_of_its_core(ports, port)) continue;
    port->is_chosen = true;
    rvp_list_name(&list, &listed, rvp_port_name(port));
    is_clear &= !first || are_twins(first, port);
    if (!first) first = port;
  }
  return is_clear ||
         rvp_fail(error, "%s; pick one with --scope=PATH, or repeat that for each hart", list.text);
}

enum fit { WHOLE_PATH, END_OF_PATH, ENCLOSING };

static bool fits(const struct rvp_wave_port *port, struct rvp_text scope, enum fit fit) {
  struct rvp_text name = rvp_port_name(port);
  if (fit == WHOLE_PATH && rvp_text_length(name) != rvp_text_length(scope)) return false;
  if (fit != ENCLOSING) return rvp_path_ends_in(name, scope);
  while ((name.end = memrchr(name.at, '.', rvp_text_length(name))))
    if (rvp_path_ends_in(name, scope)) return true;
  return false;
}

static bool choose_by_scope(struct rvp_wave_ports *ports, const char *path,
                            struct rvp_error *error) {
  struct rvp_text scope = rvp_text_of(path);
  for (enum fit fit = WHOLE_PATH; fit <= ENCLOSING; fit++) {
    bool is_found = false;
    for (unsigned i = 0; i < ports->count; i++)
      is_found |= ports->all[i].is_candidate = fits(&ports->all[i], scope, fit);
    if (is_found) return choose_among_candidates(ports, error);
  }
  rvp_error_set(error, "--scope=%.200s is none of the scopes that fit:", path);
  for (unsigned i = 0, listed = 0; i < ports->count; i++)
    rvp_list_name(error, &listed, rvp_port_name(&ports->all[i]));
  return false;
}

bool rvp_choose_ports(struct rvp_wave_ports *ports, const struct rvp_declarations *declared,
                      const struct rvp_wave_request *request, struct rvp_error *error) {
  if (!find_ports(ports, declared, request, error)) return false;
  for (unsigned i = 0; i < request->scope_count; i++)
    if (!choose_by_scope(ports, request->scopes[i], error)) return false;
  if (request->scope_count) return true;
  for (unsigned i = 0; i < ports->count; i++) ports->all[i].is_candidate = true;
  return choose_among_candidates(ports, error);
}
