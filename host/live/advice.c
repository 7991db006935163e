#include "live/advice.h"

#include <inttypes.h>
#include <stdlib.h>

#include "readers/nearest.h"
#include "rvfi/unknown.h"
#include "session/session.h"
#include "support/printable.h"

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

bool rvp_warn_of_faults(struct rvp_profile *profile, const struct rvp_trace_summary *trace) {
  bool fine = !trace->caveat ||
              rvp_profile_warn(profile, rvp_doubt_of("trace-caveat", 1), "%s", trace->caveat);
  if (trace->damaged_lines)
    fine &= rvp_profile_warn(profile, rvp_doubt_of("damaged-lines", trace->damaged_lines),
                             "%" PRIu64 " damaged trace line%s, the first near line %" PRIu64
                             ": cut by the program's output or by the end of the input",
                             trace->damaged_lines, plural(trace->damaged_lines),
                             trace->first_damaged_line);
  if (trace->long_lines)
    fine &=
        rvp_profile_warn(profile, rvp_doubt_of("long-lines", trace->long_lines),
                         "skipped %" PRIu64 " line%s longer than 1 MiB, the first at line %" PRIu64,
                         trace->long_lines, plural(trace->long_lines), trace->first_long_line);
  return rvp_rvfi_warn_of_unknown(profile, trace->unknown_valids, trace->unknown_pcs) && fine;
}

static const char *example_elf(const struct rvp_options *options) {
  bool is_plain = options->elfs.count == 1 && !strchr(options->elfs.items[0], '@');
  return is_plain ? options->elfs.items[0] : "fw.elf";
}

static void describe_input(struct rvp_error *message, const struct rvp_trace_summary *trace,
                           const char *name) {
  char *line = rvp_printable(trace->first_line);
  const char *shown = line ? line : "?";
  if (trace->ends_lines_with_cr)
    rvp_error_set(message, "%s: its lines end with CR alone; convert them with tr '\\r' '\\n'",
                  name);
  else if (!*trace->first_line)
    rvp_error_set(message, "%s: no trace: %s", name,
                  trace->long_lines ? "no line is shorter than 1 MiB" : "it is empty");
  else if (trace->damaged_lines)
    rvp_error_set(message,
                  "%s: no whole instruction in the format %s: %" PRIu64
                  " damaged line%s, the first near line %" PRIu64,
                  name, trace->format->name, trace->damaged_lines, plural(trace->damaged_lines),
                  trace->first_damaged_line);
  else if (trace->format)
    rvp_error_set(message, "%s: no instruction in the format %s; the first line is \"%s\"", name,
                  trace->format->name, shown);
  else
    rvp_error_set(message, "%s: no trace in a known format (%s); the first line is \"%s\"", name,
                  rvp_trace_format_names(), shown);
  free(line);
}

void rvp_explain_no_records(struct rvp_error *message, const struct rvp_trace_summary *trace,
                            const struct rvp_input *input, const struct rvp_simulator *simulator,
                            rvprof *profiler) {
  if (simulator && !*trace->first_line) {
    rvp_error_set(
        message, "%s: it logged no instruction; %s", simulator->name,
        simulator->has_own_log
            ? "a wrapper must pass its arguments to Spike, and another simulator needs --format"
            : "Spike needs --log-commits");
    return;
  }
  if (input->is_truncated && !trace->format) {
    rvp_error_set(message, "%s: the %s file is truncated before its first instruction", input->name,
                  rvp_packing_name(input->packing));
    return;
  }
  describe_input(message, trace, input->name);
  if (trace->sample.at < trace->sample.end)
    rvp_name_nearest(message, trace->sample, trace->format, rvp_profiler_image(profiler));
  const char *elf = example_elf(rvp_profiler_options(profiler));
  const char *isa = rvp_profiler_progress(profiler).xlen == 32 ? "--isa=rv32gc " : "";
  if (!simulator && input->is_standard && !trace->format)
    rvp_error_set(message,
                  "%s\nSpike writes its log to standard error. Either of these works:\n"
                  "  spike --log-commits %s%s 2>&1 | rvprof-live %s\n"
                  "  rvprof-live %s -- spike %s%s",
                  message->text, isa, elf, elf, elf, isa, elf);
}

void rvp_hint_at_buffering(const struct rvp_options *options) {
  const char *elf = example_elf(options);
  rvp_session_say("hint: this log arrives unbuffered; `rvprof-live %s -- spike ... %s` is over "
                  "ten times faster",
                  elf, elf);
}
