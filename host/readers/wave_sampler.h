/* Follows the signals of each hart through a dump, and does at each rising edge of its clock what
 * the monitor would. Like the monitor, it sees the levels from before the edge. */
#pragma once
#include "readers/reader.h"
#include "readers/wave_ports.h"
#include "rvfi/port.h"

enum {
  RVP_MOST_CHANNELS = 8,
  RVP_HART_INPUTS = RVP_MOST_CHANNELS * RVP_CHANNEL_ROLES + RVP_ROLES - RVP_CHANNEL_ROLES,
  RVP_MOST_TAPS = 1 << 15,
  RVP_TAP_BUCKETS = 1 << 12
};

/* A bit that is X or Z is set in `unknown`, and clear in `value`. */
struct rvp_wave_level {
  uint64_t value, unknown;
};

/* One role of one channel. */
struct rvp_wave_input {
  struct rvp_wave_level before, now; /* As the previous time left it, and as this one has so far. */
  uint64_t connected;                /* The bits that have a tap, or are tied. */
  bool has_changed;
  struct rvp_wave_input *next_changed;
};

/* Leads some bits of a variable to an input. */
struct rvp_tap {
  struct rvp_wave_code code;
  struct rvp_wave_input *input;
  uint32_t from_bit;
  uint8_t to_bit, bit_count;
  bool is_inverted;
  struct rvp_tap *next; /* In its bucket. */
};

struct rvp_wave_hart {
  const struct rvp_wave_port *port;
  const char *clock_path, *reset_path; /* The latter may be NULL. */
  unsigned channels, counter_count;
  uint32_t late_roles; /* A bit for each role that counts a cycle after the dump shows it. */
  struct rvp_wave_input inputs[RVP_HART_INPUTS];

  bool is_clock_low, is_after_gap, is_claimed, has_charged;
  uint32_t id, number; /* What its signal says, and what the profile calls it. */
  uint64_t cycle, lines, reported_lines;
  uint64_t late[RVP_ROLES], uncharged[RVP_MAX_COUNTERS];
  struct rvp_rvfi_port rvfi;
};

/* It starts zeroed. */
struct rvp_sampler {
  unsigned hart_count, tap_count, claim_count;
  struct rvp_wave_input *changed;
  struct rvp_tap *buckets[RVP_TAP_BUCKETS];
  struct rvp_wave_claim {
    const struct rvp_wave_hart *hart;
    uint32_t id, number;
  } claims[4 * RVP_MOST_WAVE_HARTS];
  struct rvp_wave_hart harts[RVP_MOST_WAVE_HARTS];
  struct rvp_tap taps[RVP_MOST_TAPS];
};

static inline struct rvp_wave_input *rvp_input_of(struct rvp_wave_hart *hart, enum rvp_role role,
                                                  unsigned channel) {
  return &hart->inputs[role < RVP_CHANNEL_ROLES && channel
                           ? RVP_ROLES + (channel - 1) * RVP_CHANNEL_ROLES + role
                           : role];
}

static inline uint64_t rvp_low_bits(unsigned count) {
  return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* Its bits start unknown. False without room. */
bool rvp_sampler_tap(struct rvp_sampler *sampler, struct rvp_tap tap);

/* Takes a variable's new value: binary digits, or the letters of Verilog and of VHDL's std_logic.
 * False if the variable is needed and the digits are neither. */
bool rvp_sampler_change(struct rvp_sampler *sampler, uint64_t code_hash, struct rvp_text digits);

/* All changes of one time have come. */
void rvp_sampler_step(struct rvp_sampler *sampler, struct rvp_reading *reading);

/* The dump leaves out a stretch of time here. */
void rvp_sampler_skip(struct rvp_sampler *sampler);

void rvp_sampler_finish(struct rvp_sampler *sampler, struct rvp_reading *reading);

/* For each byte, what it is as a digit. */
enum { RVP_NO_DIGIT, RVP_DIGIT_0, RVP_DIGIT_1, RVP_DIGIT_X };
extern const uint8_t rvp_wave_digits[256];
