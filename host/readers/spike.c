/* Spike's --log-commits and -l logs, alone or together.
 *
 * A -l line is printed before its instruction runs, so it waits for the next line, which may say
 * that it trapped. Once a commit line is seen, only those count. */
#include "readers/reader.h"
#include "readers/spike_cache.h"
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
  struct rvp_spike_cache cache;
  struct rvp_spike_cut cut;
  struct hart harts[HART_SLOTS];
  struct hart *waiting; /* Whose latest -l line has not been reported. */
  uint32_t latest_hart;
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

static void emit(struct rvp_reading *reading, struct hart *hart, struct rvprof_record record) {
  if (hart->interrupted) record.flags |= RVPROF_INTR;
  hart->interrupted = false;
  rvp_emit(reading, record);
}

static void release_waiting(struct rvp_reading *reading, struct spike *spike) {
  if (spike->waiting && !spike->has_commits) emit(reading, spike->waiting, spike->waiting->last);
  spike->waiting = NULL;
}

static void on_commit(struct rvp_reading *reading, struct spike *spike, struct hart *hart,
                      const struct rvp_spike_line *line) {
  if (spike->waiting == hart) spike->waiting = NULL;
  release_waiting(reading, spike);
  spike->has_commits = true;
  spike->commits_name_harts |= line->names_hart;
  emit(reading, hart, line->record);
}

static void on_disassembly(struct rvp_reading *reading, struct spike *spike, struct hart *hart,
                           const struct rvp_spike_line *line) {
  release_waiting(reading, spike);
  hart->last = line->record;
  hart->sent = 1;
  spike->waiting = hart;
  /* Only v1.0.0 prints 16 digits on RV32. */
  spike->repeats_in_hex |= reading->xlen == 32 && line->pc_digits == 16;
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
  emit(reading, hart, record);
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
  for (; hart->sent < count && !reading->stopped; hart->sent++) rvp_emit(reading, hart->last);
}

/* The line has lost its pc. */
static void on_loss(struct rvp_reading *reading, struct spike *spike, struct hart *hart,
                    enum rvp_spike_kind kind) {
  release_waiting(reading, spike);
  bool has_both = spike->has_commits && spike->has_disassembly;
  if (kind == RVP_SPIKE_COMMIT || (kind == RVP_SPIKE_DISASSEMBLY && !has_both)) {
    hart->sent = 0;
    emit(reading, hart, (struct rvprof_record){.hart = hart->id, .flags = RVPROF_DAMAGED});
  }
}

static void on_line(struct rvp_reading *reading, struct spike *spike, struct rvp_spike_line *line) {
  if (!line->names_hart) line->record.hart = spike->latest_hart;
  spike->latest_hart = line->record.hart;
  struct hart *hart = hart_of(spike, line->record.hart);
  if (!line->whole && !line->has_pc) {
    on_loss(reading, spike, hart, line->kind);
    return;
  }
  if (line->has_pc) spike->pc_digits = line->pc_digits;
  spike->has_disassembly |= line->kind != RVP_SPIKE_COMMIT;
  switch (line->kind) {
  case RVP_SPIKE_COMMIT: on_commit(reading, spike, hart, line); break;
  case RVP_SPIKE_DISASSEMBLY: on_disassembly(reading, spike, hart, line); break;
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

static const char *read_fast(struct rvp_reading *reading, struct rvp_text text) {
  struct spike *spike = reading->state;
  if (!spike->commits_name_harts || spike->has_disassembly || spike->cut.length ||
      reading->next_flags)
    return text.at;
  return rvp_spike_cache_read(&spike->cache, reading, text, spike->pc_digits, &spike->latest_hart);
}

static void finish(struct rvp_reading *reading) {
  close_cut(reading, reading->state, true);
  release_waiting(reading, reading->state);
}

/* CVA6's tracer imitates the -l line and v1.0.0's commit line, but boots elsewhere. */
static enum rvp_likeness recognise(struct rvp_text text) {
  struct rvp_spike_line line = rvp_spike_search(text);
  if (!line.whole || (!line.names_hart && line.kind != RVP_SPIKE_COMMIT)) return RVP_UNLIKE;
  bool imitated = line.kind == RVP_SPIKE_DISASSEMBLY || !line.names_hart;
  return imitated && line.record.pc != BOOT_ROM ? RVP_POSSIBLE : RVP_CERTAIN;
}

const struct rvp_trace_format rvp_spike_format = {
    .name = "spike",
    .description = "Spike's --log-commits or -l",
    .state_size = sizeof(struct spike),
    .recognise = recognise,
    .read = read_line,
    .finish = finish,
    .read_fast = read_fast,
};
