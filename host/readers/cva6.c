/* CVA6's two traces, before or after spike-dasm.
 *
 * In trace_rvfi_hart_00.dasm an instruction is a header, then a commit line like Spike v1.0.0's:
 *   [CYCLE |] core   [INTERRUPT] 0: 0xPC (0xINSN) [@ CYCLE] TEXT
 *   PRIVILEGE 0xPC (0xINSN) [xN 0xVALUE]
 *   [NAME] exception @ 0xPC [(0xINSN)]
 *
 * In trace_hart_00.dasm it is one line, with no register:
 *   CYCLE 0xPC MODE (0xINSN) TEXT
 *   Exception Cause: NUMBER, TEXT PC=PC */
#include "readers/spike_line.h"
#include "readers/unmarked_trap.h"

enum { DEBUG_REQUEST = 24, MOST_UNDATED = 4 };

enum kind {
  OTHER,
  BANNER,
  HEADER,
  COMMIT,
  INSTRUCTION, /* Of trace_hart_00.dasm. */
  EXCEPTION,
  INTERRUPT, /* Or anything else that takes the core away between instructions. */
  DAMAGED
};

/* What an exception line's name says of the instruction. */
enum cause { ANY_INSTRUCTION, MEMORY_ACCESS, BREAKPOINT, ENVIRONMENT_CALL };

struct line {
  enum kind kind;
  const char *start;
  bool is_distinct; /* Spike prints nothing like it. */
  bool is_cut;      /* Its pc is good, but its end is not. */
  enum cause cause;
  struct rvprof_record record;
};

struct cva6 {
  struct rvp_suspect suspect;
  bool has_header; /* One that waits for its commit line. */
  struct rvprof_record header;
  enum cause latest_cause;

  /* Exception and INTERRUPT lines never show a cycle, so they wait for the next line that does. */
  bool lacks_cycles;
  uint64_t latest_cycle;
  unsigned undated_count;
  struct rvprof_record undated[MOST_UNDATED];
};

static bool take_number(struct rvp_text *text, uint64_t *value) {
  rvp_take_blanks(text);
  size_t digits = rvp_take(text, "0x") ? rvp_take_hex(text, value) : 0;
  return digits && digits <= 16;
}

static bool take_word(struct rvp_text *text, struct rvprof_record *record) {
  uint64_t word;
  rvp_take_blanks(text);
  if (!rvp_take(text, "(") || !take_number(text, &word) || !rvp_take(text, ")")) return false;
  record->insn = (uint32_t)word;
  return true;
}

static const char *before_blanks(const char *start, const char *at) {
  while (at > start && (at[-1] == ' ' || at[-1] == '\t')) at--;
  return at;
}

/* Reads the padded number that ends at `line->start`, and moves that to the front of it. */
static bool take_cycle_backwards(struct rvp_text text, struct line *line) {
  struct rvp_text digits = {.end = before_blanks(text.at, line->start)};
  for (digits.at = digits.end; digits.at > text.at && digits.at[-1] >= '0' && digits.at[-1] <= '9';)
    digits.at--;
  if (digits.at == digits.end) return false;
  line->start = before_blanks(text.at, digits.at);
  line->record.flags |= RVPROF_HAS_CYCLE;
  return rvp_take_decimal(&digits, &line->record.cycle);
}

static bool parse_header(struct rvp_text text, struct line *line) {
  struct rvp_text rest = {rvp_text_find(text, "core"), text.end};
  if (!rest.at) return false;
  *line = (struct line){.kind = HEADER, .start = rest.at};
  rvp_take(&rest, "core");
  rvp_take_blanks(&rest);
  if (rvp_take(&rest, "INTERRUPT")) line->record.flags = RVPROF_INTR;
  rvp_take_blanks(&rest);
  if (!rvp_take(&rest, "0:")) return false;
  rvp_take_blanks(&rest);
  if (rest.at < rest.end && *rest.at != '0') return false; /* A program's "core 0: up". */
  if (!take_number(&rest, &line->record.pc) || !take_word(&rest, &line->record))
    line->kind = DAMAGED;

  const char *bar = before_blanks(text.at, line->start);
  rvp_take_blanks(&rest);
  if (rvp_take(&rest, "@")) {
    rvp_take_blanks(&rest);
    if (rvp_take_decimal(&rest, &line->record.cycle)) line->record.flags |= RVPROF_HAS_CYCLE;
  } else if (bar > text.at && bar[-1] == '|') {
    line->start = bar - 1;
    take_cycle_backwards(text, line);
  }
  line->is_distinct = line->kind == HEADER && (line->record.flags || rvp_take(&rest, "DASM("));
  return true;
}

static bool parse_commit(struct rvp_text text, struct line *line) {
  struct rvp_spike_line spike = rvp_spike_search(text);
  if (spike.kind != RVP_SPIKE_COMMIT || spike.names_hart || !spike.has_pc) return false;
  *line = (struct line){
      .kind = COMMIT, .start = spike.start, .is_cut = !spike.whole, .record = spike.record};
  /* On RV32 the tracer calls the f register of c.fld and c.fldsp an x register. */
  if ((spike.record.insn & 0xe001) == 0x2000) line->record.rd = line->record.rd_value = 0;
  return true;
}

static bool parse_instruction(struct rvp_text text, struct line *line) {
  struct rvp_text rest = {rvp_text_find(text, "0x"), text.end};
  *line = (struct line){.kind = INSTRUCTION, .start = rest.at, .is_distinct = true};
  return rest.at && take_number(&rest, &line->record.pc) && rvp_take_blanks(&rest) &&
         (rvp_take(&rest, "M") || rvp_take(&rest, "S") || rvp_take(&rest, "U") ||
          rvp_take(&rest, "D")) &&
         take_word(&rest, &line->record) && take_cycle_backwards(text, line);
}

static enum cause cause_named(struct rvp_text name) {
  if (rvp_take(&name, "LD_") || rvp_take(&name, "LOAD_") || rvp_take(&name, "ST"))
    return MEMORY_ACCESS;
  if (rvp_take(&name, "BREAKPOINT")) return BREAKPOINT;
  return rvp_take(&name, "ENV_CALL") ? ENVIRONMENT_CALL : ANY_INSTRUCTION;
}

/* The oldest tracer writes ':' for '@', and never a name. The others have none for an interrupt. */
static bool parse_exception(struct rvp_text text, struct line *line) {
  struct rvp_text rest = {rvp_text_find(text, "exception"), text.end};
  if (!rest.at) return false;
  struct rvp_text name = {.end = before_blanks(text.at, rest.at)};
  name.at = name.end;
  while (name.at > text.at && (name.at[-1] == '_' || (name.at[-1] >= 'A' && name.at[-1] <= 'Z')))
    name.at--;
  rvp_take(&rest, "exception");
  rvp_take_blanks(&rest);
  bool is_oldest = rvp_take(&rest, ":");
  *line = (struct line){.kind = is_oldest || name.at < name.end ? EXCEPTION : INTERRUPT,
                        .start = name.at,
                        .cause = cause_named(name)};
  if ((!is_oldest && !rvp_take(&rest, "@")) || !take_number(&rest, &line->record.pc)) return false;
  take_word(&rest, &line->record);
  return line->is_distinct = rest.at == rest.end;
}

/* The word in such a line is mtval, so the instruction is left to the ELF. */
static bool parse_numbered_exception(struct rvp_text text, struct line *line) {
  struct rvp_text rest = {rvp_text_find(text, "Exception Cause:"), text.end};
  if (!rest.at) return false;
  *line = (struct line){.kind = INTERRUPT, .start = rest.at};
  rvp_take(&rest, "Exception Cause:");
  rvp_take_blanks(&rest);
  uint64_t cause;
  rvp_take_decimal(&rest, &cause);
  rest.at = rvp_text_find(rest, "PC=");
  if (cause <= INT32_MAX && cause != DEBUG_REQUEST && rest.at && rvp_take(&rest, "PC=") &&
      rvp_take_hex(&rest, &line->record.pc))
    line->kind = EXCEPTION;
  return true;
}

/* Both traces start their lines with a number and then an address. */
static bool is_damaged(struct rvp_text text) {
  uint64_t unused;
  rvp_take_blanks(&text);
  return rvp_take_decimal(&text, &unused) && rvp_take_blanks(&text) && rvp_take(&text, "0x");
}

static struct line parse(struct rvp_text text) {
  struct line line;
  if (parse_header(text, &line) || parse_commit(text, &line) || parse_instruction(text, &line) ||
      parse_exception(text, &line) || parse_numbered_exception(text, &line))
    return line;
  if (rvp_text_find(text, "*** [rvfi_tracer]"))
    return (struct line){.kind = BANNER, .start = text.at, .is_distinct = true};
  return is_damaged(text) ? (struct line){.kind = DAMAGED, .start = text.at} : (struct line){0};
}

/* They are put one cycle before `next`, so that a sleep ends at the interrupt that ended it. */
static void release_undated(struct rvp_reading *reading, struct cva6 *cva6,
                            struct rvprof_record next) {
  for (unsigned i = 0; i < cva6->undated_count; i++) {
    struct rvprof_record record = cva6->undated[i];
    record.flags |= next.flags & RVPROF_HAS_CYCLE;
    record.cycle = next.cycle - (next.cycle != 0 && next.cycle != cva6->latest_cycle);
    rvp_emit_unmarked(reading, &cva6->suspect, &record, RVP_NO_SUSPICION);
  }
  cva6->undated_count = 0;
}

static void emit(struct rvp_reading *reading, struct cva6 *cva6, struct rvprof_record record) {
  record.flags |= reading->next_flags;
  reading->next_flags = 0;
  bool is_dated = record.flags & RVPROF_HAS_CYCLE;
  if (!is_dated && !cva6->lacks_cycles && cva6->undated_count < MOST_UNDATED) {
    cva6->undated[cva6->undated_count++] = record;
    return;
  }
  release_undated(reading, cva6, record);
  if (is_dated) cva6->latest_cycle = record.cycle;
  rvp_emit_unmarked(reading, &cva6->suspect, &record, RVP_NO_SUSPICION);
}

static void release_header(struct rvp_reading *reading, struct cva6 *cva6) {
  if (cva6->has_header) emit(reading, cva6, cva6->header);
  cva6->has_header = false;
}

static bool accesses_memory(uint32_t insn) {
  uint32_t opcode = insn & 0x7f, quadrant = insn & 3;
  if (quadrant != 3) return quadrant != 1 && insn >> 13 != 0;
  return opcode == 0x03 || opcode == 0x07 || opcode == 0x23 || opcode == 0x27 || opcode == 0x2f;
}

/* An interrupt on RV64 is printed as an exception, under the name of the one before. */
static bool has_stale_name(const struct cva6 *cva6, const struct line *line) {
  uint32_t insn = line->record.insn;
  if (!insn || line->cause != cva6->latest_cause) return false;
  return (line->cause == MEMORY_ACCESS && !accesses_memory(insn)) ||
         (line->cause == BREAKPOINT && !rvp_is_breakpoint(insn)) ||
         (line->cause == ENVIRONMENT_CALL && insn != RVP_ECALL);
}

static void on_line(struct rvp_reading *reading, struct cva6 *cva6, struct line *line) {
  if (line->kind == COMMIT && cva6->has_header && cva6->header.pc == line->record.pc) {
    line->record.flags |= cva6->header.flags;
    line->record.cycle = cva6->header.cycle;
    cva6->has_header = false;
  }
  /* A damaged line's instruction is still known from the other line of its pair. */
  bool is_paired = cva6->has_header;
  release_header(reading, cva6);
  if (line->kind == EXCEPTION && has_stale_name(cva6, line)) line->kind = INTERRUPT;

  switch (line->kind) {
  case HEADER:
    cva6->header = line->record;
    cva6->has_header = true;
    if (!(line->record.flags & RVPROF_INTR))
      cva6->lacks_cycles = !(line->record.flags & RVPROF_HAS_CYCLE);
    break;
  case EXCEPTION:
    cva6->latest_cause = line->cause;
    line->record.flags |= RVPROF_TRAP;
    emit(reading, cva6, line->record);
    break;
  case COMMIT:
  case INSTRUCTION: emit(reading, cva6, line->record); break;
  case INTERRUPT: reading->next_flags |= RVPROF_INTR; break;
  case DAMAGED: reading->next_flags |= is_paired ? 0 : RVPROF_AFTER_GAP; break;
  case BANNER:
  case OTHER: break;
  }
}

static const char *read_line(struct rvp_reading *reading, struct rvp_text text) {
  struct line line = parse(text);
  if (line.kind == DAMAGED || line.is_cut) rvp_note_damage(reading);
  if (line.kind != OTHER && line.kind != BANNER) on_line(reading, reading->state, &line);
  return line.start;
}

static void finish(struct rvp_reading *reading) {
  struct cva6 *cva6 = reading->state;
  release_header(reading, cva6);
  release_undated(reading, cva6, (struct rvprof_record){0});
  rvp_release_suspect(reading, &cva6->suspect);
}

static enum rvp_likeness recognise(const struct rvp_trace_format *format, struct rvp_text text) {
  (void)format;
  struct line line = parse(text);
  if (line.is_distinct) return RVP_CERTAIN;
  return line.kind == HEADER || line.kind == COMMIT ? RVP_POSSIBLE : RVP_UNLIKE;
}

/* After spike-dasm, the stock trace differs from Spike v1.0.0's only in how it boots. */
static bool recognise_pair(const struct rvp_trace_format *format, struct rvp_text previous,
                           struct rvp_text text) {
  (void)format;
  struct line header = parse(previous), commit = parse(text);
  return header.kind == HEADER && commit.kind == COMMIT && header.record.pc == commit.record.pc;
}

const struct rvp_trace_format rvp_cva6_format = {
    .name = "cva6",
    .description = "CVA6's trace_rvfi_hart_00.dasm or trace_hart_00.dasm",
    .example = "265 0x80000010 M (0x00001141) DASM(00001141)",
    .state_size = sizeof(struct cva6),
    .recognise = recognise,
    .recognise_pair = recognise_pair,
    .read = read_line,
    .finish = finish,
};
