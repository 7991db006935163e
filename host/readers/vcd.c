/* A value change dump (IEEE 1364, section 18): commands that declare variables, then times and
 * changes. A command may span lines, and a line may hold several changes. */
#include <inttypes.h>

#include "readers/vcd_skim.h"
#include "readers/wave_wiring.h"
#include "support/array.h"

enum command { NO_COMMAND, IGNORED, SCOPE, UPSCOPE, VARIABLE, END_OF_HEADER };

static const struct {
  const char *keyword;
  enum command command;
} header_commands[] = {
    {"$var", VARIABLE},    {"$scope", SCOPE},       {"$upscope", UPSCOPE},
    {"$date", IGNORED},    {"$timescale", IGNORED}, {"$enddefinitions", END_OF_HEADER},
    {"$version", IGNORED}, {"$comment", IGNORED},
};

struct vcd {
  /* The command that awaits its $end. */
  enum command command;
  unsigned word_count;
  uint64_t width; /* 0 for a variable that has no bits. */
  struct rvp_wave_code code;
  size_t name_length;
  char name[RVP_LONGEST_WAVE_NAME];

  bool has_header, has_time;
  bool is_off; /* Since a $dumpoff that came after a record. */
  uint64_t time;
  struct rvp_error hint;
  struct rvp_code_filter filter;
  struct rvp_wave_ports ports;
  struct rvp_declarations declared;
  struct rvp_sampler sampler;
};

/* Control characters separate words too. Empty at the end of the text. */
static struct rvp_text take_token(struct rvp_text *text) {
  while (text->at < text->end && (uint8_t)*text->at <= ' ') text->at++;
  const char *start = text->at;
  while (text->at < text->end && (uint8_t)*text->at > ' ') text->at++;
  return (struct rvp_text){start, text->at};
}

static enum command header_command(struct rvp_text token) {
  for (size_t i = 0; i < RVP_LENGTH(header_commands); i++)
    if (rvp_text_is(token, header_commands[i].keyword)) return header_commands[i].command;
  return NO_COMMAND;
}

static enum rvp_likeness recognise(const struct rvp_trace_format *format, struct rvp_text line) {
  (void)format;
  return header_command(take_token(&line)) ? RVP_CERTAIN : RVP_UNLIKE;
}

static const struct rvp_wave_request *request_of(const struct rvp_reading *reading) {
  static const struct rvp_wave_request none;
  return reading->given.waves ? reading->given.waves : &none;
}

/* A name that fills the buffer is too long for a path too. */
static void add_to_name(struct vcd *vcd, struct rvp_text token) {
  size_t length = rvp_text_length(token), room = sizeof vcd->name - vcd->name_length;
  if (length > room) length = room;
  memcpy(vcd->name + vcd->name_length, token.at, length);
  vcd->name_length += length;
}

/* "$scope KIND NAME" and "$var KIND WIDTH CODE NAME [RANGE]". */
static void read_argument(struct vcd *vcd, struct rvp_text token) {
  enum { KIND, WIDTH, CODE, NAME };
  unsigned position = vcd->word_count;
  vcd->word_count += position < NAME;
  if (vcd->command == SCOPE && position != KIND) add_to_name(vcd, token);
  if (vcd->command != VARIABLE) return;
  if (position == KIND) {
    vcd->width = !rvp_text_is(token, "real") && !rvp_text_is(token, "string");
  } else if (position == WIDTH) {
    if (vcd->width) rvp_take_decimal(&token, &vcd->width);
  } else if (position == CODE) {
    vcd->code = (struct rvp_wave_code){rvp_hash_bytes(token), {token.at[0], '\n'}};
    if (rvp_text_length(token) > 1) vcd->code.start[1] = token.at[1];
  } else {
    add_to_name(vcd, token);
  }
}

static void end_header(struct vcd *vcd, struct rvp_reading *reading) {
  vcd->has_header = true;
  rvp_wire_harts(&vcd->sampler, &vcd->ports, &vcd->declared, request_of(reading), reading);
  for (unsigned i = 0; i < vcd->sampler.tap_count; i++)
    rvp_filter_add(&vcd->filter, vcd->sampler.taps[i].code.start);
}

static void end_command(struct vcd *vcd, struct rvp_reading *reading) {
  struct rvp_text name = {vcd->name, vcd->name + vcd->name_length};
  const char *excess = NULL;
  if (vcd->command == SCOPE) excess = rvp_enter_scope(&vcd->declared, name);
  if (vcd->command == UPSCOPE) rvp_leave_scope(&vcd->declared);
  if (vcd->command == VARIABLE && vcd->name_length && vcd->width &&
      vcd->width <= RVP_WIDEST_VARIABLE)
    excess = rvp_declare_variable(&vcd->declared, request_of(reading), name, (uint32_t)vcd->width,
                                  vcd->code);
  if (vcd->command == END_OF_HEADER) end_header(vcd, reading);
  if (excess) rvp_refuse(reading, "line %" PRIu64 ": %s", reading->line, excess);
  vcd->command = NO_COMMAND;
  vcd->word_count = 0;
  vcd->name_length = 0;
}

/* The changes inside $dumpvars and its like are read as any others. */
static void begin_command(struct vcd *vcd, struct rvp_reading *reading, struct rvp_text keyword) {
  enum command command = header_command(keyword);
  if (!vcd->has_header) {
    vcd->command = command ? command : IGNORED;
  } else if (command && command != IGNORED) {
    rvp_sampler_finish(&vcd->sampler, reading);
    rvp_send_batch(reading);
    rvp_refuse(reading, "line %" PRIu64 ": a second dump begins; give each a run of its own",
               reading->line);
  } else if (rvp_text_is(keyword, "$dumpoff")) {
    rvp_sampler_step(&vcd->sampler, reading);
    rvp_sampler_skip(&vcd->sampler);
    vcd->is_off |= reading->has_records || reading->batched;
  } else if (rvp_text_is(keyword, "$dumpon")) {
    if (vcd->is_off)
      reading->caveat = "the dump was switched off for a time, whose instructions and cycles are "
                        "missing";
  } else if (!rvp_text_is(keyword, "$dumpvars") && !rvp_text_is(keyword, "$dumpall")) {
    vcd->command = IGNORED;
  }
}

/* Only the order of times matters. Some writers give them fractions. */
static void read_time(struct vcd *vcd, struct rvp_reading *reading, struct rvp_text token) {
  token.at++;
  uint64_t time = rvp_hash_bytes(token);
  if (time != vcd->time || !vcd->has_time) rvp_sampler_step(&vcd->sampler, reading);
  vcd->has_time = true;
  vcd->time = time;
}

/* Reals and strings are of no use, but have a code behind them as a vector does. */
static bool starts_value(char first) { return first && strchr("bBrRsS", first); }

static bool starts_change(char first) {
  return rvp_wave_digits[(uint8_t)first] || first == '#' || starts_value(first);
}

static void read_change(struct vcd *vcd, struct rvp_reading *reading, struct rvp_text token,
                        struct rvp_text *rest) {
  bool is_scalar = rvp_wave_digits[(uint8_t)*token.at];
  struct rvp_text digits = {token.at, token.at + 1}, code = {token.at + 1, token.end};
  if (!is_scalar) digits = code;
  if (!is_scalar || code.at == code.end) code = take_token(rest);
  if (!is_scalar && *token.at != 'b' && *token.at != 'B') return;
  if (code.at == code.end || digits.at == digits.end ||
      !rvp_sampler_change(&vcd->sampler, rvp_hash_bytes(code), digits))
    rvp_note_damage(reading);
}

static void read_tokens(struct vcd *vcd, struct rvp_reading *reading, struct rvp_text line) {
  while (!reading->stopped) {
    struct rvp_text token = take_token(&line);
    if (token.at == token.end) return;
    bool is_code = vcd->command == VARIABLE && vcd->word_count == 2;
    if (*token.at == '$' && !is_code && rvp_text_is(token, "$end")) {
      end_command(vcd, reading);
    } else if (vcd->command) {
      read_argument(vcd, token);
    } else if (*token.at == '$') {
      begin_command(vcd, reading, token);
    } else if (!vcd->has_header || !starts_change(*token.at)) {
      rvp_note_damage(reading);
      return;
    } else if (*token.at == '#') {
      read_time(vcd, reading, token);
    } else {
      read_change(vcd, reading, token, &line);
    }
  }
}

static const char *read_line(struct rvp_reading *reading, struct rvp_text line) {
  struct vcd *vcd = reading->state;
  struct rvp_text rest = line, first = take_token(&rest);
  if (first.at == first.end) return line.at;
  if (!vcd->has_header && !vcd->command && *first.at != '$') return NULL;
  /* What is left of a code could be another variable's. */
  bool is_cut = reading->lacks_line_end && vcd->has_header && !rvp_text_find(line, "$end");
  if (!is_cut) read_tokens(vcd, reading, line);
  /* Icarus's last words, when its simulation runs on past $dumplimit. */
  bool is_at_limit = rvp_text_is(first, "$comment") && rvp_text_find(rest, "Dump file limit");
  if (is_at_limit) reading->caveat = "the dump reached its $dumplimit before the run's end";
  reading->is_cut |= is_cut || is_at_limit;
  return line.at;
}

static const char *read_fast(struct rvp_reading *reading, struct rvp_text text) {
  struct vcd *vcd = reading->state;
  while (vcd->has_header && !vcd->command && !reading->stopped) {
    text.at = rvp_skim_changes(&vcd->filter, text, &reading->line);
    const char *line_end = memchr(text.at, '\n', rvp_text_length(text));
    if (!line_end || !starts_change(*text.at)) break;
    reading->line++;
    read_tokens(vcd, reading, (struct rvp_text){text.at, line_end});
    text.at = line_end + 1;
  }
  return text.at;
}

static void explain_silence(const struct rvp_wave_hart *hart, struct rvp_reading *reading) {
  struct rvp_text name = rvp_port_name(hart->port);
  if (!hart->cycle) {
    rvp_refuse(reading,
               "the clock %s never rises; dump both halves of each cycle, or name another with "
               "--signals=clk=NAME",
               hart->clock_path);
    return;
  }
  rvp_refuse(reading, "%.*s retires no instruction in %" PRIu64 " cycles of %s",
             (int)rvp_text_length(name), name.at, hart->cycle, hart->clock_path);
  if (hart->reset_path)
    rvp_refuse(reading, "%s; if %s is not its reset, give --signals=reset=0", reading->refusal.text,
               hart->reset_path);
}

static void name_harts(struct vcd *vcd, struct rvp_reading *reading) {
  unsigned listed = 0;
  rvp_error_set(&vcd->hint, "--scope picks among the harts:");
  for (unsigned i = 0; i < vcd->sampler.hart_count; i++) {
    const struct rvp_wave_hart *hart = &vcd->sampler.harts[i];
    struct rvp_text name = rvp_port_name(hart->port);
    struct rvp_error item;
    rvp_error_set(&item, "%.*s is %" PRIu32, (int)rvp_text_length(name), name.at, hart->number);
    if (hart->is_claimed) rvp_list_name(&vcd->hint, &listed, rvp_text_of(item.text));
  }
  reading->hint = vcd->hint.text;
}

static void finish(struct rvp_reading *reading) {
  struct vcd *vcd = reading->state;
  if (!vcd->has_header) {
    if (vcd->command || vcd->declared.count || vcd->declared.depth)
      rvp_refuse(reading, "the dump ends within its declarations, before any value");
    return;
  }
  rvp_sampler_finish(&vcd->sampler, reading);
  if (!reading->has_records)
    explain_silence(&vcd->sampler.harts[0], reading);
  else if (vcd->sampler.hart_count > 1)
    name_harts(vcd, reading);
}

const struct rvp_trace_format rvp_vcd_format = {
    .name = "vcd",
    .description = "a waveform of an RVFI port or of --signals; FST too, through fst2vcd",
    .state_size = sizeof(struct vcd),
    .owns_blank_lines = true,
    .recognise = recognise,
    .read = read_line,
    .finish = finish,
    .read_fast = read_fast,
};
