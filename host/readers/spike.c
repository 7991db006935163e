/* Spike's --log-commits and -l logs, alone or together.
 *
 * A -l line is printed before its instruction runs, so it waits for the next line, which may say
 * that it trapped. Once a commit line is seen, only those count. */
#include "readers/descriptions.h"
#include "readers/line_cache.h"
#include "readers/spike_cut.h"
#include "readers/spike_line.h"

enum { HART_SLOTS = 4096, BOOT_ROM = 0x1000 };

/* What -l leaves unsaid until a later line of the same hart. */
struct hart {
  uint32_t id;
  bool used;
  bool interrupted;
  struct rvprof_record last; /* The latest -l line. */
  uint64_t sent;             /* Its runs that have been reported; 0 before any -l line. */
};

struct spike {
  struct rvp_line_cache cache;
  struct rvp_spike_cut cut;
  struct hart harts[HART_SLOTS];
  struct hart *waiting; /* Whose latest -l line has not been reported. */
  struct hart *latest;  /* That of the latest line, or NULL. */
  unsigned pc_digits;
  bool has_commits, has_disassembly, commits_name_harts;
  bool repeats_in_hex, assumed_decimal;
};

/* Past HART_SLOTS harts, the rest share a slot. */
static struct hart *hart_of(struct spike *spike, uint32_t id) {
  struct hart *hart = NULL;
  for (uint32_t probe = 0; probe < HART_SLOTS; probe++) {
    hart = &spike->harts[(id + probe) % HART_SLOTS];
    if (!hart->used || hart->id == id) break;
  }
  hart->used = true;
  hart->id = id;
  return hart;
}

/* The hart that a line belongs to. */
static inline struct hart *turn_to(struct spike *spike, uint32_t id) {
  if (!spike->latest || spike->latest->id != id) spike->latest = hart_of(spike, id);
  return spike->latest;
}

static inline void emit(struct rvp_reading *reading, struct hart *hart,
                        const struct rvprof_record *record) {
  if (hart->interrupted) reading->next_flags |= RVPROF_INTR;
  hart->interrupted = false;
  rvp_emit(reading, record);
}

static inline void release_waiting(struct rvp_reading *reading, struct spike *spike) {
  if (spike->waiting && !spike->has_commits) emit(reading, spike->waiting, &spike->waiting->last);
  spike->waiting = NULL;
}

static inline void on_commit(struct rvp_reading *reading, struct spike *spike, struct hart *hart,
                             const struct rvprof_record *record, bool names_hart) {
  if (spike->waiting == hart) spike->waiting = NULL;
  release_waiting(reading, spike);
  spike->has_commits = true;
  spike->commits_name_harts |= names_hart;
  emit(reading, hart, record);
}

static inline void on_disassembly(struct rvp_reading *reading, struct spike *spike,
                                  struct hart *hart, const struct rvprof_record *record) {
  release_waiting(reading, spike);
  hart->last = *record;
  hart->sent = 1;
  spike->waiting = hart;
  /* Only v1.0.0 prints 16 digits on RV32. */
  spike->repeats_in_hex |= reading->xlen == 32 && spike->pc_digits == 16;
}

static void on_exception(struct rvp_reading *reading, struct spike *spike, struct hart *hart,
                         struct rvprof_record record) {
  if (hart->sent && hart->last.pc == record.pc) {
    record.insn = hart->last.insn;
    if (spike->waiting == hart)
      spike->waiting = NULL;
    else
      hart->sent++;
  }
  release_waiting(reading, spike);
  record.flags = RVPROF_TRAP;
  emit(reading, hart, &record);
}

/* v1.0.0 counts in hexadecimal, and later versions in decimal, with nothing to mark which. */
static uint64_t repeat_count(struct rvp_reading *reading, struct spike *spike,
                             struct rvp_text number) {
  struct rvp_text rest = number;
  uint64_t count;
  spike->repeats_in_hex |= rvp_take_decimal(&rest, &count) < rvp_text_length(number);
  if (!spike->repeats_in_hex) {
    spike->assumed_decimal |= count > 9;
    return count;
  }
  if (spike->assumed_decimal)
    reading->caveat = "this log of Spike v1.0.0 counts repeats in hexadecimal, but the first "
                      "were read as decimal, so some one-instruction loops count too little";
  rvp_take_hex(&number, &count);
  return count;
}

/* The count is for the hart's previous -l line. An interrupt that ended the repeats is still due.
 */
static void on_repeat(struct rvp_reading *reading, struct spike *spike, struct hart *hart,
                      struct rvp_text number) {
  release_waiting(reading, spike);
  if (spike->has_commits || !hart->sent) return;
  uint64_t count = repeat_count(reading, spike, number);
  for (; hart->sent < count && !reading->stopped; hart->sent++) rvp_emit(reading, &hart->last);
}

/* The line has lost its pc. */
static void on_loss(struct rvp_reading *reading, struct spike *spike, struct hart *hart,
                    enum rvp_spike_kind kind) {
  release_waiting(reading, spike);
  bool has_both = spike->has_commits && spike->has_disassembly;
  if (kind == RVP_SPIKE_COMMIT || (kind == RVP_SPIKE_DISASSEMBLY && !has_both)) {
    hart->sent = 0;
    emit(reading, hart, &(struct rvprof_record){.hart = hart->id, .flags = RVPROF_DAMAGED});
  }
}

static void on_line(struct rvp_reading *reading, struct spike *spike, struct rvp_spike_line *line) {
  if (!line->names_hart && spike->latest) line->record.hart = spike->latest->id;
  struct hart *hart = turn_to(spike, line->record.hart);
  if (!line->whole && !line->has_pc) {
    on_loss(reading, spike, hart, line->kind);
    return;
  }
  if (line->has_pc) spike->pc_digits = line->pc_digits;
  spike->has_disassembly |= line->kind != RVP_SPIKE_COMMIT;
  switch (line->kind) {
  case RVP_SPIKE_COMMIT: on_commit(reading, spike, hart, &line->record, line->names_hart); break;
  case RVP_SPIKE_DISASSEMBLY: on_disassembly(reading, spike, hart, &line->record); break;
  case RVP_SPIKE_EXCEPTION: on_exception(reading, spike, hart, line->record); break;
  case RVP_SPIKE_REPEAT: on_repeat(reading, spike, hart, line->number); break;
  case RVP_SPIKE_INTERRUPT:
    release_waiting(reading, spike);
    hart->interrupted = true;
    break;
  case RVP_SPIKE_REMARK:
  case RVP_SPIKE_OTHER: break;
  }
}

/* A half line at the end of the input lies past the end of the profile. */
static void close_cut(struct rvp_reading *reading, struct spike *spike, bool at_end) {
  if (!spike->cut.length) return;
  struct rvp_spike_line line = rvp_spike_cut_close(&spike->cut, spike->pc_digits, &reading->sink);
  if (line.kind == RVP_SPIKE_OTHER) return;
  rvp_note_damage(reading);
  if (line.whole || !at_end) on_line(reading, spike, &line);
}

/* The line should start with "core N: " and does not. */
static bool lacks_header(const struct spike *spike, const struct rvp_spike_line *line) {
  return !line->names_hart && (line->kind != RVP_SPIKE_COMMIT || spike->commits_name_harts);
}

/* A line may also be cut short by the next one. That is returned; its `start` is NULL if none. */
static struct rvp_spike_line open_cut(struct rvp_reading *reading, struct spike *spike,
                                      struct rvp_spike_line *line, const char *end) {
  struct rvp_spike_line next = rvp_spike_search((struct rvp_text){line->start + 1, end});
  if (!next.whole || !next.names_hart) next.start = NULL;
  if (!rvp_spike_cut_hold(&spike->cut,
                          (struct rvp_text){line->start, next.start ? next.start : end})) {
    rvp_note_damage(reading);
    on_line(reading, spike, line);
  }
  if (next.start) close_cut(reading, spike, false);
  return next;
}

static const char *read_line(struct rvp_reading *reading, struct rvp_text text) {
  struct spike *spike = reading->state;
  struct rvp_spike_line line = rvp_spike_search(text);
  /* A program's own messages can hold an address and a word in brackets, too. */
  if (line.start && !line.names_hart && line.kind != RVP_SPIKE_COMMIT && spike->has_commits)
    line.start = NULL;
  bool may_be_second_half = !line.start || lacks_header(spike, &line);
  if (spike->cut.length && may_be_second_half && rvp_spike_cut_hold(&spike->cut, text))
    return text.at;
  close_cut(reading, spike, false);

  const char *start = line.start;
  if (start && !line.whole) line = open_cut(reading, spike, &line, text.end);
  if (line.start) {
    if (lacks_header(spike, &line)) rvp_note_damage(reading);
    on_line(reading, spike, &line);
  }
  return start;
}

/* The cache's note on a line holds its kind, and above that the width of its pc. */
enum { KIND_BITS = 8, HART_DIGIT = sizeof "core   " - 1 };

static bool describe(const struct rvp_reading *reading, struct rvp_text text,
                     struct rvp_line_facts *facts) {
  const struct spike *spike = reading->state;
  struct rvp_spike_line line = rvp_spike_parse(text);
  bool is_commit = line.kind == RVP_SPIKE_COMMIT;
  bool is_from_l = line.kind == RVP_SPIKE_DISASSEMBLY || line.kind == RVP_SPIKE_REMARK;
  if (!line.whole || !line.names_hart || !(is_commit || (is_from_l && spike->has_disassembly)))
    return false;
  facts->record = line.record;
  facts->note = (uint16_t)((unsigned)line.pc_digits << KIND_BITS | line.kind);
  facts->key = text.at + HART_DIGIT;
  const char *insn_end = rvp_text_find(text, ")");
  if (is_commit && insn_end) facts->numbers = (struct rvp_text){insn_end, text.end};
  facts->value = line.number;
  return true;
}

/* What `on_line` does with the lines that `describe` accepts. */
static void on_known_line(struct rvp_reading *reading, struct spike *spike,
                          const struct rvprof_record *record, unsigned note) {
  struct hart *hart = turn_to(spike, record->hart);
  enum rvp_spike_kind kind = note % (1U << KIND_BITS);
  if (kind == RVP_SPIKE_REMARK) return;
  spike->pc_digits = note >> KIND_BITS;
  if (kind == RVP_SPIKE_COMMIT)
    on_commit(reading, spike, hart, record, true);
  else
    on_disassembly(reading, spike, hart, record);
}

static const char *read_fast(struct rvp_reading *reading, struct rvp_text text) {
  struct spike *spike = reading->state;
  bool names_harts = spike->has_commits ? spike->commits_name_harts : spike->has_disassembly;
  if (!names_harts || spike->cut.length) return text.at;
  struct rvp_known_lines lines;
  while (rvp_line_cache_take(&spike->cache, reading, describe, &text, &lines)) {
    size_t sent = 0;
    /* In a log of commits alone each line is its record, and only the last leaves any state. */
    if (!spike->has_disassembly && !reading->next_flags) {
      sent = lines.count - 1;
      rvp_emit_all(reading, lines.records, sent);
    }
    for (size_t i = sent; i < lines.count; i++)
      on_known_line(reading, spike, &lines.records[i], lines.notes[i]);
  }
  return text.at;
}

static void finish(struct rvp_reading *reading) {
  close_cut(reading, reading->state, true);
  release_waiting(reading, reading->state);
}

/* CVA6's tracer imitates the -l line and v1.0.0's commit line, but boots elsewhere. */
static enum rvp_likeness recognise(const struct rvp_trace_format *format, struct rvp_text text) {
  (void)format;
  struct rvp_spike_line line = rvp_spike_search(text);
  if (!line.whole || (!line.names_hart && line.kind != RVP_SPIKE_COMMIT)) return RVP_UNLIKE;
  bool imitated = line.kind == RVP_SPIKE_DISASSEMBLY || !line.names_hart;
  return imitated && line.record.pc != BOOT_ROM ? RVP_POSSIBLE : RVP_CERTAIN;
}

const struct rvp_trace_format rvp_spike_format = {
    .name = "spike",
    .description = "Spike's --log-commits or -l",
    .example = "core   0: 3 0x80000010 (0x1141) x2  0x80020ff0",
    .state_size = sizeof(struct spike),
    .recognise = recognise,
    .variant = &rvp_rocket_commit.format,
    .read = read_line,
    .finish = finish,
    .read_fast = read_fast,
};
