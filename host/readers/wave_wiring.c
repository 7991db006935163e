#include "readers/wave_wiring.h"

#include <inttypes.h>

#include "support/array.h"

/* One hart being connected. */
struct job {
  struct rvp_sampler *sampler;
  const struct rvp_declarations *declared;
  const struct rvp_wave_request *request;
  struct rvp_reading *reading;
  struct rvp_wave_hart *hart;
};

/* Some bits of a signal, whose variables are laid end to end by their indices. */
struct slice {
  const struct rvp_wave_variable *signal; /* Any of them. NULL: there is none. */
  uint64_t start, width;
  uint64_t element_width;
  bool is_array, is_inverted;
};

#define FOR_EACH_VARIABLE(variable, declared)                                                      \
  for (const struct rvp_wave_variable *(variable) = (declared)->variables;                         \
       (variable) < (declared)->variables + (declared)->count; (variable)++)

static bool is_part_of(const struct rvp_wave_variable *part,
                       const struct rvp_wave_variable *signal) {
  return part->path_hash == signal->path_hash && part->meaning == signal->meaning;
}

static struct slice whole(const struct job *job, const struct rvp_wave_variable *signal) {
  struct slice slice = {.signal = signal};
  uint64_t elements = 1;
  if (!signal) return slice;
  FOR_EACH_VARIABLE(part, job->declared) {
    if (!is_part_of(part, signal)) continue;
    if (part->low_bit + part->width > slice.element_width)
      slice.element_width = part->low_bit + part->width;
    if (part->element >= elements) elements = part->element + 1;
    slice.is_array |= part->is_element;
  }
  slice.width = elements * slice.element_width;
  return slice;
}

/* How well a variable suits the hart; 0 if not at all. */
static uint64_t nearness(const struct rvp_wave_variable *variable,
                         const struct rvp_wave_variable *pc) {
  enum { STEP = 2 * RVP_LONGEST_WAVE_NAME };
  unsigned meaning = variable->meaning;
  if (meaning >= RVP_MEANS_ASSIGNED) { /* The most scopes in common, then the fewest of its own. */
    uint64_t common = 0, own = 0;
    bool is_common = true;
    for (uint32_t i = 0; i < variable->stem_length; i++) {
      is_common = is_common && i < pc->stem_length && variable->path[i] == pc->path[i];
      if (variable->path[i] == '.') *(is_common ? &common : &own) += 1;
    }
    return (common + 1) * STEP - own;
  }
  if (meaning < RVP_RVFI_MEANINGS) return variable->stem_hash == pc->stem_hash;
  if (meaning == RVP_IBEX_FETCH_STALL || meaning == RVP_IBEX_DATA_STALL)
    return rvp_stem_encloses(pc, variable) ? STEP - variable->stem_length : 0;
  if (!rvp_stem_encloses(variable, pc)) return 0;
  bool is_beside = !strchr(pc->path + variable->stem_length, '.');
  if (!is_beside && meaning != RVP_MEANS_CLOCK) return 0;
  return (uint64_t)(variable->stem_length + 1) * STEP - variable->rank;
}

/* The signal with this meaning that suits the hart best. If two do, the reading is refused. */
static struct slice find(const struct job *job, unsigned meaning) {
  const struct rvp_wave_variable *pc = job->hart->port->pc, *best = NULL;
  uint64_t most = 0;
  FOR_EACH_VARIABLE(variable, job->declared) {
    if (variable->meaning != meaning || nearness(variable, pc) <= most) continue;
    most = nearness(variable, pc);
    best = variable;
  }
  if (!best || (meaning != RVP_MEANS_CLOCK && meaning < RVP_MEANS_ASSIGNED))
    return whole(job, best);

  struct rvp_error list = {""};
  unsigned listed = 0;
  const struct rvp_wave_variable *previous = best;
  FOR_EACH_VARIABLE(rival, job->declared) {
    if (rival->meaning != meaning || nearness(rival, pc) != most) continue;
    if (rival != best && (is_part_of(rival, previous) || rival->code.hash == best->code.hash))
      continue;
    rvp_list_name(&list, &listed, rvp_text_of(rival->path));
    previous = rival;
  }
  if (listed > 1 && meaning == RVP_MEANS_CLOCK)
    rvp_refuse(job->reading, "several clocks fit:%s; pick one with --signals=clk=NAME", list.text);
  else if (listed > 1)
    rvp_refuse(job->reading, "several signals fit:%s; give --signals more of the path", list.text);
  return whole(job, best);
}

/* Bits as the dump numbers them, turned into places from the right. */
static struct rvp_brackets from_the_right(struct rvp_brackets bits,
                                          const struct rvp_wave_variable *signal) {
  uint32_t low = bits.left < bits.right ? bits.left : bits.right;
  uint32_t high = bits.left < bits.right ? bits.right : bits.left;
  uint32_t last = signal->ascends_to;
  /* Where the dump gives no direction, an ascending range is taken for the whole signal's. */
  if (!last) return bits.left == high ? bits : (struct rvp_brackets){high - low, 0, true};
  return (struct rvp_brackets){high > last ? signal->width : last - low, last - high, true};
}

/* A viewer shows a pc that is stored without its low zeros as pc[31:1]. That is no field of it. */
static bool names_whole_pc(enum rvp_role role, struct rvp_brackets bits, struct slice slice) {
  return role == RVP_ROLE_PC && bits.is_range && bits.right <= 2 &&
         bits.right == slice.signal->low_bit && bits.left + 1 == slice.width;
}

static struct slice find_assigned(const struct job *job, unsigned index) {
  const struct rvp_assignment *assignment = &job->request->assignments[index];
  struct slice slice = find(job, RVP_MEANS_ASSIGNED + index);
  slice.is_inverted = assignment->is_inverted;
  for (unsigned i = 0; slice.signal && i < assignment->name.count; i++) {
    struct rvp_brackets given = assignment->name.brackets[i];
    if (names_whole_pc(assignment->role, given, slice)) break;
    bool is_element = slice.is_array && !given.is_range;
    struct rvp_brackets brackets = is_element ? given : from_the_right(given, slice.signal);
    uint64_t unit = is_element ? slice.element_width : 1;
    if ((brackets.left + 1) * unit > slice.width)
      rvp_refuse(job->reading, "--signals: %s has no index %" PRIu32, slice.signal->path,
                 given.right > slice.signal->ascends_to && given.right > given.left ? given.right
                                                                                    : given.left);
    slice.start += brackets.right * unit;
    slice.width = (brackets.left - brackets.right + 1) * unit;
    slice.is_array = false;
  }
  return slice;
}

/* Of a flag that is a struct, as CV32E40X's are, the lowest bit is the flag. */
static unsigned most_bits(enum rvp_role role) {
  if (role == RVP_ROLE_PC || role == RVP_ROLE_WDATA || role >= RVP_ROLE_REQUESTS) return 64;
  if (role == RVP_ROLE_INSN || role == RVP_ROLE_HART) return 32;
  return role == RVP_ROLE_RD ? 5 : 1;
}

static void connect(const struct job *job, struct slice slice, enum rvp_role role, unsigned channel,
                    unsigned to_bit) {
  if (!slice.signal || job->reading->stopped) return;
  struct rvp_wave_input *input = rvp_input_of(job->hart, role, channel);
  uint64_t room = most_bits(role) - to_bit;
  uint64_t end = slice.start + (slice.width < room ? slice.width : room);
  FOR_EACH_VARIABLE(part, job->declared) {
    if (!is_part_of(part, slice.signal)) continue;
    uint64_t start = part->element * slice.element_width + part->low_bit;
    uint64_t low = start > slice.start ? start : slice.start;
    uint64_t high = start + part->width < end ? start + part->width : end;
    if (low >= high) continue;
    struct rvp_tap tap = {.code = part->code,
                          .input = input,
                          .from_bit = (uint32_t)(low - start),
                          .to_bit = (uint8_t)(low - slice.start + to_bit),
                          .bit_count = (uint8_t)(high - low),
                          .is_inverted = slice.is_inverted};
    if (input->connected & rvp_low_bits(tap.bit_count) << tap.to_bit) continue; /* Named twice. */
    if (!rvp_sampler_tap(job->sampler, tap))
      rvp_refuse(job->reading, "its ports have more than %d parts; pick fewer with --scope",
                 RVP_MOST_TAPS);
  }
  if (role == RVP_ROLE_CLOCK) job->hart->clock_path = slice.signal->path;
  if (role == RVP_ROLE_RESET) job->hart->reset_path = slice.signal->path;
}

/* Each channel gets an element or an equal share, and channel 0 the lowest. */
static void share_out(const struct job *job, struct slice slice, enum rvp_role role) {
  unsigned channels = role < RVP_CHANNEL_ROLES ? job->hart->channels : 1;
  if (!slice.signal || job->reading->stopped) return;
  uint64_t share = slice.is_array ? slice.element_width : slice.width / channels;
  bool is_short = channels > 1 && role == RVP_ROLE_PC && share < 32;
  if (is_short || (channels > 1 && share * channels != slice.width)) {
    rvp_refuse(job->reading, "%s has %" PRIu64 " bits, which do not fit the %u channels of valid",
               slice.signal->path, slice.width, channels);
    return;
  }
  slice.width = share;
  for (unsigned channel = 0; channel < channels; channel++, slice.start += share)
    connect(job, slice, role, channel, 0);
}

static void tie(struct rvp_wave_hart *hart, enum rvp_role role, unsigned channel, bool level) {
  struct rvp_wave_input *input = rvp_input_of(hart, role, channel);
  input->before.value = input->now.value = level;
  input->connected = 1;
}

/* A role that is assigned once is shared out. Otherwise each assignment is one channel. */
static void connect_assigned(const struct job *job, enum rvp_role role) {
  unsigned count = rvp_count_assigned(job->request, role), channel = 0;
  unsigned channels = role < RVP_CHANNEL_ROLES ? job->hart->channels : 1;
  for (unsigned i = 0; i < job->request->assignment_count && !job->reading->stopped; i++) {
    const struct rvp_assignment *assignment = &job->request->assignments[i];
    if (assignment->role != role) continue;
    if (count > 1 && count != channels) {
      rvp_refuse(job->reading, "--signals names %.*s %u times, but valid has %u channel%s",
                 (int)rvp_text_length(assignment->role_name), assignment->role_name.at, count,
                 channels, channels == 1 ? "" : "s");
    } else if (assignment->is_tied) {
      for (unsigned j = 0; j < (count == 1 ? channels : 1); j++)
        tie(job->hart, role, channel + j, assignment->level);
    } else if (count == 1) {
      struct slice slice = find_assigned(job, i);
      share_out(job, slice, role);
      if (channels == 1 && !job->reading->stopped && !rvp_input_of(job->hart, role, 0)->connected)
        rvp_refuse(job->reading,
                   "--signals: the bits of %s are numbered from %" PRIu32
                   "; give their range, as in NAME[11:7]",
                   slice.signal->path, slice.signal->low_bit);
    } else {
      connect(job, find_assigned(job, i), role, channel, 0);
    }
    channel++;
  }
}

static uint64_t count_channels(const struct job *job) {
  unsigned count = rvp_count_assigned(job->request, RVP_ROLE_VALID);
  if (count > 1) return count;
  for (unsigned i = 0; i < job->request->assignment_count; i++)
    if (job->request->assignments[i].role == RVP_ROLE_VALID)
      return job->request->assignments[i].is_tied ? 1 : find_assigned(job, i).width;
  return find(job, RVP_ROLE_VALID).width;
}

/* These follow rvprof_bind_picorv32.sv and rvprof_bind_ibex.sv. */
static const struct extra {
  enum rvp_known_core core;
  enum rvp_wave_meaning meaning;
  enum rvp_role role;
  unsigned to_bit;
  const char *counter;
} extras[] = {
    {RVP_PICORV32, RVP_PICORV32_IRQ, RVP_ROLE_REQUESTS, 0, NULL},
    {RVP_PICORV32, RVP_PICORV32_PENDING, RVP_ROLE_PENDING, 0, NULL},
    {RVP_PICORV32, RVP_PICORV32_EOI, RVP_ROLE_SERVED, 0, NULL},
    {RVP_IBEX, RVP_IBEX_SOFTWARE, RVP_ROLE_REQUESTS, 3, NULL},
    {RVP_IBEX, RVP_IBEX_TIMER, RVP_ROLE_REQUESTS, 7, NULL},
    {RVP_IBEX, RVP_IBEX_EXTERNAL, RVP_ROLE_REQUESTS, 11, NULL},
    {RVP_IBEX, RVP_IBEX_FAST, RVP_ROLE_REQUESTS, 16, NULL},
    {RVP_IBEX, RVP_IBEX_NMI, RVP_ROLE_REQUESTS, 31, NULL},
    {RVP_IBEX, RVP_IBEX_FETCH_STALL, RVP_ROLE_COUNTER, 0, "fetch_stalls"},
    {RVP_IBEX, RVP_IBEX_DATA_STALL, RVP_ROLE_COUNTER, 0, "data_stalls"},
};

static void connect_extras(const struct job *job, enum rvp_role role) {
  bool is_counter = role >= RVP_ROLE_COUNTER;
  if (!is_counter && rvp_count_assigned(job->request, RVP_ROLE_REQUESTS)) return;
  for (const struct extra *extra = extras; extra < extras + RVP_LENGTH(extras); extra++) {
    bool is_for_role =
        is_counter ? extra->counter && strcmp(extra->counter,
                                              job->request->counters[role - RVP_ROLE_COUNTER]) == 0
                   : extra->role == role;
    if (extra->core != job->hart->port->core || !is_for_role) continue;
    connect(job, find(job, extra->meaning), role, 0, extra->to_bit);
    /* Its RVFI reports an instruction a cycle after it ends. */
    if (extra->core == RVP_IBEX) job->hart->late_roles |= 1U << role;
  }
}

/* Beside a pc that the user has named, RVFI's signals might be those of another stage. */
static void connect_by_name(const struct job *job, enum rvp_role role) {
  if (role == RVP_ROLE_WRITES) {
    for (unsigned i = 0; i < job->hart->channels; i++) tie(job->hart, role, i, true);
  } else if (role < RVP_CHANNEL_ROLES) {
    if (job->hart->port->pc->meaning == RVP_ROLE_PC) share_out(job, find(job, role), role);
  } else if (role == RVP_ROLE_CLOCK) {
    share_out(job, find(job, RVP_MEANS_CLOCK), role);
  } else if (role == RVP_ROLE_RESET) {
    struct slice reset = find(job, RVP_MEANS_RESET_LOW);
    reset.is_inverted = true;
    share_out(job, reset, role);
  } else if (role == RVP_ROLE_HART) {
    share_out(job, find(job, RVP_MEANS_HART), role);
  } else {
    connect_extras(job, role);
  }
}

static void wire_hart(const struct job *job) {
  struct rvp_wave_hart *hart = job->hart;
  struct rvp_text name = rvp_port_name(hart->port);
  uint64_t channels = count_channels(job);
  if (job->reading->stopped) return;
  if (!channels || channels > RVP_MOST_CHANNELS) {
    rvp_refuse(job->reading, "%.*s: valid has %" PRIu64 " bits, and the most channels are %d",
               (int)rvp_text_length(name), name.at, channels, RVP_MOST_CHANNELS);
    return;
  }
  hart->channels = (unsigned)channels;
  hart->counter_count = job->request->counter_count;
  for (enum rvp_role role = 0; role < RVP_ROLE_COUNTER + hart->counter_count; role++) {
    if (job->reading->stopped) return;
    if (rvp_count_assigned(job->request, role))
      connect_assigned(job, role);
    else
      connect_by_name(job, role);
  }
  if (!hart->clock_path && !job->reading->stopped)
    rvp_refuse(job->reading, "no clock is in or above %.*s; name it with --signals=clk=NAME",
               (int)rvp_text_length(name), name.at);
  if (rvp_path_ends_in(name, rvp_text_of("u_ibex_core")) &&
      !rvp_count_assigned(job->request, RVP_ROLE_CLOCK))
    job->reading->caveat = "the clock of u_ibex_core stops during sleep, so that time is in no "
                           "figure; read the scope of ibex_top, or give --signals=clk=NAME";
}

static bool has_assigned_signals(const struct rvp_declarations *declared,
                                 const struct rvp_wave_request *request, struct rvp_error *error) {
  for (unsigned i = 0; i < request->assignment_count; i++) {
    bool is_found = request->assignments[i].is_tied;
    FOR_EACH_VARIABLE(variable, declared) is_found |= variable->meaning == RVP_MEANS_ASSIGNED + i;
    struct rvp_text name = request->assignments[i].name.base;
    if (!is_found)
      return rvp_fail(error, "--signals: no signal's path ends in %.*s", (int)rvp_text_length(name),
                      name.at);
  }
  return true;
}

void rvp_wire_harts(struct rvp_sampler *sampler, struct rvp_wave_ports *ports,
                    const struct rvp_declarations *declared, const struct rvp_wave_request *request,
                    struct rvp_reading *reading) {
  if (!has_assigned_signals(declared, request, &reading->refusal) ||
      !rvp_choose_ports(ports, declared, request, &reading->refusal))
    reading->stopped = true;
  for (unsigned i = 0; i < ports->count && !reading->stopped; i++) {
    if (!ports->all[i].is_chosen) continue;
    if (sampler->hart_count == RVP_MOST_WAVE_HARTS) {
      rvp_refuse(reading, "it has more than %d harts; pick some with --scope", RVP_MOST_WAVE_HARTS);
      return;
    }
    struct rvp_wave_hart *hart = &sampler->harts[sampler->hart_count++];
    hart->port = &ports->all[i];
    wire_hart(&(struct job){sampler, declared, request, reading, hart});
  }
}
