#include "readers/spike_cut.h"

/* These bound the search: the line of a scalar instruction, and a word such as "interrupt #". */
enum { LONGEST_LINE = 128, LONGEST_WORD = 12 };

/* The line without the bytes from `from` to `to`, which are the program's output. */
struct seam {
  size_t from, to;
  size_t merit; /* 0: there is none. */
  bool disputed;
  bool pc_in_doubt, insn_in_doubt, value_in_doubt; /* Another seam fits too, and differs there. */
  struct rvprof_record record;
};

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

bool rvp_spike_cut_hold(struct rvp_spike_cut *cut, struct rvp_text line) {
  size_t length = rvp_text_length(line);
  if (length + 2 > sizeof cut->text - cut->length) return false;
  if (cut->length) cut->text[cut->length++] = '\n';
  cut->last_line = cut->length;
  memcpy(cut->text + cut->length, line.at, length);
  cut->length += length;
  return true;
}

static struct rvp_spike_line join(const struct rvp_spike_cut *cut, size_t from, size_t to,
                                  char *joined) {
  memmove(joined, cut->text, from);
  memmove(joined + from, cut->text + to, cut->length - to);
  return rvp_spike_parse((struct rvp_text){joined, joined + from + cut->length - to});
}

static bool are_alike(const struct rvprof_record *a, const struct rvprof_record *b) {
  return a->pc == b->pc && a->insn == b->insn && a->rd == b->rd && a->rd_value == b->rd_value;
}

/* Output mostly ends with a newline, so a second half that is a line of its own beats all others.
 * Otherwise the seam that leaves the most to Spike wins. */
static void keep_better(struct seam *best, struct seam other) {
  if (other.merit > best->merit)
    *best = other;
  else if (other.merit == best->merit && !are_alike(&other.record, &best->record))
    best->disputed = true;
}

/* Digits in the output can make the best seam a wrong one. A value has a fixed width, so only a
 * line of the same length has another; a shorter one has lost a field. */
static void note_doubts(struct seam *best, struct seam other) {
  const struct rvprof_record *ours = &best->record, *theirs = &other.record;
  bool is_as_long = other.to - other.from == best->to - best->from;
  best->pc_in_doubt |= theirs->pc != ours->pc;
  best->insn_in_doubt |= theirs->insn != ours->insn;
  best->value_in_doubt |=
      (theirs->rd && theirs->rd != ours->rd) || (is_as_long && theirs->rd_value != ours->rd_value);
}

/* Its merit is 0 if the halves make no line. */
static struct seam seam_at(const struct rvp_spike_cut *cut, size_t from, size_t to,
                           unsigned pc_digits) {
  char joined[LONGEST_LINE];
  struct rvp_spike_line line = join(cut, from, to, joined);
  if (!line.whole || line.mixes_widths) return (struct seam){0};
  if (line.has_pc && pc_digits && line.pc_digits != pc_digits) return (struct seam){0};
  size_t merit = to && to == cut->last_line ? SIZE_MAX : from + cut->length - to;
  return (struct seam){.from = from, .to = to, .merit = merit, .record = line.record};
}

/* How much of the head is surely Spike's. Output can pass for digits, but hardly for a header, a
 * privilege level, a "0x" or a register. */
static size_t sure_length(const struct rvp_spike_line *head) {
  size_t reach = (size_t)(head->reach - head->start);
  const char *last_x = memrchr(head->start, 'x', reach);
  if (last_x) return (size_t)(last_x + 1 - head->start);
  const char *colon = memchr(head->start, ':', reach);
  return (colon ? (size_t)(colon + 2 - head->start) : 0) + (head->kind == RVP_SPIKE_COMMIT);
}

static void visit_seams(const struct rvp_spike_cut *cut, const struct rvp_spike_line *head,
                        size_t head_length, unsigned pc_digits, struct seam *best,
                        void (*visit)(struct seam *best, struct seam other)) {
  size_t reach = (size_t)(head->reach - head->start);
  size_t last = least(least(head_length, reach + LONGEST_WORD), LONGEST_LINE);
  for (size_t from = last, first = sure_length(head); from && from >= first; from--) {
    size_t earliest = cut->last_line ? cut->last_line : from;
    for (size_t to = cut->length - least(cut->length - earliest, LONGEST_LINE - from);
         to <= cut->length; to++) {
      struct seam seam = seam_at(cut, from, to, pc_digits);
      if (seam.merit) visit(best, seam);
    }
  }
}

struct rvp_spike_line rvp_spike_cut_close(struct rvp_spike_cut *cut, unsigned pc_digits,
                                          const struct rvp_sink *sink) {
  char *text = cut->text;
  text[cut->length] = '\n';
  const char *head_end = rawmemchr(text, '\n');
  struct rvp_spike_line line = rvp_spike_parse((struct rvp_text){text, head_end});
  struct seam seam = {0};
  visit_seams(cut, &line, (size_t)(head_end - text), pc_digits, &seam, keep_better);

  if (seam.merit && !seam.disputed) {
    visit_seams(cut, &line, (size_t)(head_end - text), pc_digits, &seam, note_doubts);
    /* With no second half, the last line was all output, and the line end is its own. */
    size_t to = seam.to + (seam.to == cut->length);
    sink->text(sink->context, (struct rvp_text){text + seam.from, text + to});
    line = join(cut, seam.from, seam.to, text);
    if (seam.pc_in_doubt) line.whole = line.has_pc = false;
    if (seam.insn_in_doubt) line.record.insn = 0;
    if (seam.value_in_doubt) line.record.flags |= RVPROF_RD_UNKNOWN;
  } else {
    const char *from = line.kind == RVP_SPIKE_OTHER ? text : line.reach + (line.reach == head_end);
    sink->text(sink->context, (struct rvp_text){from, text + cut->length + 1});
  }
  cut->length = 0;
  return line;
}
