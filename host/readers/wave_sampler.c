#include "readers/wave_sampler.h"

#include <endian.h>

#include "rvfi/unknown.h"
#include "support/array.h"

#define EITHER_CASE(letter, digit) [letter] = (digit), [(letter) - 'a' + 'A'] = (digit)

const uint8_t rvp_wave_digits[256] = {
    ['0'] = RVP_DIGIT_0,           ['1'] = RVP_DIGIT_1,           ['-'] = RVP_DIGIT_X,
    EITHER_CASE('l', RVP_DIGIT_0), EITHER_CASE('h', RVP_DIGIT_1), EITHER_CASE('x', RVP_DIGIT_X),
    EITHER_CASE('z', RVP_DIGIT_X), EITHER_CASE('u', RVP_DIGIT_X), EITHER_CASE('w', RVP_DIGIT_X),
};

bool rvp_sampler_tap(struct rvp_sampler *sampler, struct rvp_tap tap) {
  if (sampler->tap_count == RVP_MOST_TAPS) return false;
  struct rvp_tap **bucket = &sampler->buckets[tap.code.hash % RVP_TAP_BUCKETS];
  tap.next = *bucket;
  *bucket = &sampler->taps[sampler->tap_count++];
  **bucket = tap;
  tap.input->connected |= rvp_low_bits(tap.bit_count) << tap.to_bit;
  tap.input->before = tap.input->now = (struct rvp_wave_level){.unknown = tap.input->connected};
  return true;
}

/* Up to 64 digits. */
static bool parse(const char *at, const char *end, struct rvp_wave_level *level) {
  const uint64_t ones = 0x0101010101010101, gather = 0x8040201008040201;
  *level = (struct rvp_wave_level){0};
  for (uint64_t eight; end - at >= 8; at += 8) {
    memcpy(&eight, at, sizeof eight);
    if ((eight & ~ones) != '0' * ones) break;
    level->value = level->value << 8 | (le64toh(eight) & ones) * gather >> 56;
  }
  for (; at < end; at++) {
    unsigned digit = rvp_wave_digits[(uint8_t)*at];
    if (!digit) return false;
    level->value = level->value << 1 | (digit == RVP_DIGIT_1);
    level->unknown = level->unknown << 1 | (digit == RVP_DIGIT_X);
  }
  return true;
}

/* Digits that are left out in front are 0, or unknown if the first is. */
static bool extract(const struct rvp_tap *tap, struct rvp_text digits,
                    struct rvp_wave_level *level) {
  size_t length = rvp_text_length(digits);
  size_t above = length > tap->from_bit ? length - tap->from_bit : 0;
  unsigned given = above < tap->bit_count ? (unsigned)above : tap->bit_count;
  bool is_sound = parse(digits.at + above - given, digits.at + above, level);
  uint64_t all = rvp_low_bits(tap->bit_count);
  if (!is_sound) *level = (struct rvp_wave_level){.unknown = all};
  if (rvp_wave_digits[(uint8_t)*digits.at] == RVP_DIGIT_X)
    level->unknown |= all & ~rvp_low_bits(given);
  if (tap->is_inverted) level->value ^= all & ~level->unknown;
  return is_sound;
}

bool rvp_sampler_change(struct rvp_sampler *sampler, uint64_t code_hash, struct rvp_text digits) {
  bool is_sound = true;
  for (struct rvp_tap *tap = sampler->buckets[code_hash % RVP_TAP_BUCKETS]; tap; tap = tap->next) {
    if (tap->code.hash != code_hash) continue;
    struct rvp_wave_level level;
    is_sound &= extract(tap, digits, &level);
    struct rvp_wave_input *input = tap->input;
    uint64_t others = ~(rvp_low_bits(tap->bit_count) << tap->to_bit);
    input->now.value = (input->now.value & others) | level.value << tap->to_bit;
    input->now.unknown = (input->now.unknown & others) | level.unknown << tap->to_bit;
    if (input->has_changed) continue;
    input->has_changed = true;
    input->next_changed = sampler->changed;
    sampler->changed = input;
  }
  return is_sound;
}

static void emit(struct rvp_reading *reading, const struct rvprof_record *records, size_t count) {
  for (size_t i = 0; i < count; i++) rvp_emit(reading, &records[i]);
}

static void flush(struct rvp_wave_hart *hart, struct rvp_reading *reading) {
  struct rvprof_record records[RVP_RVFI_MOST_RECORDS];
  emit(reading, records, rvp_rvfi_flush(&hart->rvfi, records));
}

static bool is_taken(const struct rvp_sampler *sampler, uint32_t number) {
  for (unsigned i = 0; i < sampler->claim_count; i++)
    if (sampler->claims[i].number == number) return true;
  return false;
}

/* A hart whose id is taken gets the next free number. */
static uint32_t claim(struct rvp_sampler *sampler, const struct rvp_wave_hart *hart, uint32_t id) {
  for (unsigned i = 0; i < sampler->claim_count; i++)
    if (sampler->claims[i].hart == hart && sampler->claims[i].id == id)
      return sampler->claims[i].number;
  if (sampler->claim_count == RVP_LENGTH(sampler->claims)) return id;
  uint32_t number = id;
  while (is_taken(sampler, number)) number++;
  sampler->claims[sampler->claim_count++] = (struct rvp_wave_claim){hart, id, number};
  return number;
}

static struct rvp_wave_level seen(struct rvp_wave_hart *hart, enum rvp_role role,
                                  unsigned channel) {
  return rvp_input_of(hart, role, channel)->before;
}

static void select_hart(struct rvp_sampler *sampler, struct rvp_wave_hart *hart,
                        struct rvp_reading *reading) {
  uint32_t id = (uint32_t)seen(hart, RVP_ROLE_HART, 0).value;
  if (hart->is_claimed && id == hart->id) return;
  flush(hart, reading);
  hart->is_claimed = true;
  hart->id = id;
  hart->number = claim(sampler, hart, id);
}

static void sample_channel(struct rvp_wave_hart *hart, unsigned channel, bool valid,
                           struct rvp_reading *reading) {
  struct rvp_wave_level pc = seen(hart, RVP_ROLE_PC, channel),
                        insn = seen(hart, RVP_ROLE_INSN, channel),
                        rd = seen(hart, RVP_ROLE_RD, channel),
                        wdata = seen(hart, RVP_ROLE_WDATA, channel);
  uint64_t register_bits = rvp_low_bits(reading->xlen == 32 ? 32 : 64);
  struct rvprof_record sample = {
      .size = sizeof sample,
      .insn = (uint32_t)insn.value,
      .hart = hart->number,
      .flags = RVPROF_HAS_CYCLE | (seen(hart, RVP_ROLE_TRAP, channel).value ? RVPROF_TRAP : 0) |
               (seen(hart, RVP_ROLE_INTR, channel).value ? RVPROF_INTR : 0),
      .pc = pc.value & register_bits,
      .cycle = hart->cycle,
      .rd_value = wdata.value,
      .rd = seen(hart, RVP_ROLE_WRITES, channel).value ? rd.value : 0};
  bool lacks_wdata = !rvp_input_of(hart, RVP_ROLE_WDATA, channel)->connected;
  rvp_rvfi_drop_unknown(
      &sample, (hart->is_after_gap ? RVP_RVFI_VALID : 0) | (pc.unknown ? RVP_RVFI_PC : 0) |
                   (insn.unknown ? RVP_RVFI_INSN : 0) | (rd.unknown ? RVP_RVFI_RD_ADDR : 0) |
                   (wdata.unknown || lacks_wdata ? RVP_RVFI_RD_WDATA : 0));
  reading->unknown_pcs += valid && pc.unknown;
  hart->is_after_gap &= !valid;
  struct rvprof_record records[RVP_RVFI_MOST_RECORDS];
  emit(reading, records, rvp_rvfi_sample(&hart->rvfi, &sample, valid, records));
}

static uint64_t timely(struct rvp_wave_hart *hart, enum rvp_role role, uint64_t value) {
  if (!(hart->late_roles >> role & 1)) return value;
  uint64_t earlier = hart->late[role];
  hart->late[role] = value;
  return earlier;
}

/* The first amount may be 0. It shows the profiler that the counter is fed. */
static void charge(struct rvp_wave_hart *hart, struct rvp_reading *reading) {
  for (unsigned i = 0; i < hart->counter_count; i++) {
    bool is_connected = rvp_input_of(hart, RVP_ROLE_COUNTER + i, 0)->connected;
    if (hart->uncharged[i] || (is_connected && !hart->has_charged))
      rvp_emit_count(reading, i, hart->uncharged[i]);
    hart->uncharged[i] = 0;
  }
  hart->has_charged = true;
}

/* A line that was raised before the first record has no known start, so it waits to rise again. */
static void report_requests(struct rvp_wave_hart *hart, struct rvp_reading *reading) {
  uint64_t lines =
      timely(hart, RVP_ROLE_REQUESTS,
             seen(hart, RVP_ROLE_REQUESTS, 0).value | seen(hart, RVP_ROLE_PENDING, 0).value |
                 seen(hart, RVP_ROLE_SERVED, 0).value);
  if (lines != hart->lines && hart->rvfi.latest.size) {
    hart->reported_lines = (hart->reported_lines | ~hart->lines) & lines;
    rvp_emit_requests(reading, hart->number, hart->reported_lines, hart->cycle);
  }
  hart->lines = lines;
}

static void sample_hart(struct rvp_sampler *sampler, struct rvp_wave_hart *hart,
                        struct rvp_reading *reading) {
  hart->cycle++;
  struct rvp_wave_level reset = seen(hart, RVP_ROLE_RESET, 0);
  for (unsigned i = 0; i < hart->counter_count; i++) {
    enum rvp_role role = RVP_ROLE_COUNTER + i;
    uint64_t amount = timely(hart, role, seen(hart, role, 0).value);
    hart->uncharged[i] += reset.value ? 0 : amount;
  }
  for (unsigned channel = 0; channel < hart->channels && !reset.value; channel++) {
    struct rvp_wave_level valid = seen(hart, RVP_ROLE_VALID, channel);
    if ((valid.unknown || (valid.value && reset.unknown)) && hart->rvfi.latest.size) {
      reading->unknown_valids++;
      hart->is_after_gap = true;
    }
    if (reset.unknown || !(valid.value || seen(hart, RVP_ROLE_TRAP, channel).value)) continue;
    if (valid.value) select_hart(sampler, hart, reading);
    sample_channel(hart, channel, valid.value, reading);
    if (valid.value) charge(hart, reading);
  }
  report_requests(hart, reading);
}

void rvp_sampler_step(struct rvp_sampler *sampler, struct rvp_reading *reading) {
  if (!sampler->changed) return;
  for (unsigned i = 0; i < sampler->hart_count; i++) {
    struct rvp_wave_hart *hart = &sampler->harts[i];
    struct rvp_wave_level clock = rvp_input_of(hart, RVP_ROLE_CLOCK, 0)->now;
    if (clock.value && hart->is_clock_low) sample_hart(sampler, hart, reading);
    if (!clock.unknown) hart->is_clock_low = !clock.value;
  }
  for (; sampler->changed; sampler->changed = sampler->changed->next_changed) {
    sampler->changed->before = sampler->changed->now;
    sampler->changed->has_changed = false;
  }
}

void rvp_sampler_skip(struct rvp_sampler *sampler) {
  for (unsigned i = 0; i < sampler->hart_count; i++) {
    sampler->harts[i].is_clock_low = false;
    sampler->harts[i].is_after_gap = sampler->harts[i].rvfi.latest.size;
  }
}

void rvp_sampler_finish(struct rvp_sampler *sampler, struct rvp_reading *reading) {
  rvp_sampler_step(sampler, reading);
  for (unsigned i = 0; i < sampler->hart_count; i++) flush(&sampler->harts[i], reading);
}
