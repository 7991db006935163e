/* Which of the RVFI ports in a dump are its harts. One core's port may show in many scopes. */
#pragma once
#include "readers/wave_declarations.h"

enum { RVP_MOST_WAVE_PORTS = 2048, RVP_MOST_WAVE_HARTS = 256 };

/* The cores whose bind files do more than pass RVFI on. */
enum rvp_known_core { RVP_ANY_CORE, RVP_PICORV32, RVP_IBEX };

/* A pc, and the signals that share its stem. */
struct rvp_wave_port {
  const struct rvp_wave_variable *pc, *valid; /* `valid` is NULL unless it is RVFI's. */
  enum rvp_known_core core;
  unsigned merit;
  bool is_candidate, is_chosen;
};

struct rvp_wave_ports {
  unsigned count;
  struct rvp_wave_port all[RVP_MOST_WAVE_PORTS];
};

/* Marks at least one as chosen, or says what to choose from. */
bool rvp_choose_ports(struct rvp_wave_ports *ports, const struct rvp_declarations *declared,
                      const struct rvp_wave_request *request, struct rvp_error *error);

/* What --scope calls a port. */
struct rvp_text rvp_port_name(const struct rvp_wave_port *port);

/* Whether a variable's scope is this port's, or holds it. */
bool rvp_stem_encloses(const struct rvp_wave_variable *outer,
                       const struct rvp_wave_variable *inner);

/* Adds to a list at the end of a message, while there is room. `count` starts at 0. */
void rvp_list_name(struct rvp_error *message, unsigned *count, struct rvp_text name);
