#include "live/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "terminal/help.h"

enum {
  INPUT,
  FORMAT,
  COLUMNS,
  CLOCK_PERIOD,
  SCOPE,
  SIGNALS,
  SPIKE_PLUGIN,
  TRACE_CALLS,
  ECHO,
  VERSION,
  OWN_FLAG_COUNT
};
enum { LONGEST_PERIOD = 15 };

static const struct rvp_flag own_flags[OWN_FLAG_COUNT] = {
    [INPUT] = {.name = "input",
               .argument = "FILE",
               .help = "read FILE, not standard input; either may be gzip, zstd or xz"},
    [FORMAT] = {.name = "format",
                .argument = "FORMAT",
                .help = "the trace's format, where its lines do not show it"},
    [COLUMNS] = {.name = "columns",
                 .argument = "LIST",
                 .help = "the columns of a plain trace, such as hart,-,cycle,pc,insn"},
    [CLOCK_PERIOD] = {.name = "clock-period",
                      .argument = "N",
                      .help = "turn a trace's times into cycles; N is in their unit"},
    [SCOPE] = {.name = "scope",
               .argument = "PATH",
               .help = "the core in a waveform, such as top.core0; repeat it for more"},
    [SIGNALS] = {.name = "signals",
                 .argument = "LIST",
                 .help = "a waveform's signals, such as valid=wb_valid,pc=wb_pc,clk=clock"},
    [SPIKE_PLUGIN] = {.name = "spike-plugin",
                      .help = "profile inside the Spike after --, with no log: much faster"},
    [TRACE_CALLS] = {.name = "trace-calls",
                     .help = "print each call, return, trap and task switch as it happens"},
    [ECHO] = {.name = "echo", .help = "print the trace's own lines too"},
    [VERSION] = {.name = "version", .help = "print the version"},
};

const char *rvp_trace_format_names(void) {
  static char names[256];
  names[0] = '\0';
  for (size_t i = 0; rvp_trace_format_at(i); i++) {
    size_t used = strlen(names);
    (void)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "",
                   rvp_trace_format_at(i)->name);
  }
  return names;
}

/* rvprof-live's own flags, then the shared table's. The caller frees them. NULL without memory. */
static struct rvp_flag *all_flags(size_t *count) {
  size_t shared = 0;
  while (rvp_option_at(shared)) shared++;
  *count = OWN_FLAG_COUNT + shared;
  struct rvp_flag *flags = malloc(*count * sizeof *flags);
  if (!flags) return NULL;
  memcpy(flags, own_flags, sizeof own_flags);
  for (size_t i = 0; i < shared; i++) {
    const struct rvp_option *option = rvp_option_at(i);
    flags[OWN_FLAG_COUNT + i] =
        (struct rvp_flag){option->name, strcmp(option->name, "out") == 0 ? 'o' : 0,
                          option->argument, option->help, option->initial};
  }
  return flags;
}

static void print_help(const struct rvp_command_line *line) {
  static const struct rvp_flag_group groups[] = {
      {"Input", "input format columns clock-period spike-plugin"},
      {"Waveforms", "scope signals"},
      {"Watching the trace", "trace-calls echo"},
      {"The program", "elf sysroot"},
      {"Output", "out no-source label clock snapshot-every top quiet"},
      {"What to record", "counters data tail-calls traps no-inlines task-name"},
      {"History", "history min-duration max-events"},
      {"Part of a run", "start stop only from to paused max-instructions"},
      {"Table sizes", "max-contexts max-addresses max-depth max-tasks max-harts max-unnamed"},
      {0}};
  puts("usage: rvprof-live [OPTION...] [ELF[@OFFSET]...] -- SIMULATOR [ARGUMENT...]\n"
       "       rvprof-live [OPTION...] [ELF[@OFFSET]...] [--input FILE]\n\n"
       "Profiles a RISC-V program from its simulator's instruction trace, as it arrives.\n"
       "It writes profile.html, profile.json, profile.pb.gz, profile.folded and\n"
       "profile.pftrace, and prints the top functions on standard error. Lines that\n"
       "are not trace pass through to standard output.");
  rvp_help_flags(line->flags, line->flag_count, groups);
  puts("\nEnvironment:");
  rvp_help_row("RVPROF_*",
               "set the options from --elf on: RVPROF_MAX_DEPTH=500 is --max-depth=500");
  puts("\nFormats:");
  for (size_t i = 0; rvp_trace_format_at(i); i++)
    rvp_help_row(rvp_trace_format_at(i)->name, rvp_trace_format_at(i)->description);
  puts("\nSignals:");
  rvp_help_row("SIGUSR1", "write the profile so far, and go on");
  rvp_help_row("SIGINT, SIGTERM, SIGHUP", "stop the simulator, write the profile, and exit");
  rvp_help_row("SIGXCPU, SIGUSR2", "the same; batch schedulers send these");
  puts("\nExit status:");
  rvp_help_row("0", "the profile is written");
  rvp_help_row("1", "the work failed");
  rvp_help_row("2", "wrong usage");
  rvp_help_row("any", "that of a simulator that failed; the profile is still written");
  puts("\nExamples:\n"
       "  rvprof-live fw.elf -- spike --isa=rv32imc fw.elf\n"
       "  rvprof-live fw.elf --spike-plugin --top -- spike --isa=rv32imc fw.elf\n"
       "  spike --log-commits fw.elf 2>&1 | rvprof-live fw.elf -o out\n"
       "  rvprof-live boot.elf app.elf@0x20000 --input trace_core_00000000.log\n"
       "  rvprof-live fw.elf --input dump.vcd\n"
       "  rvprof-live fw.elf --input spike.log.gz --trace-calls --echo | less");
}

static enum rvprof_status set_option(struct rvp_request *request, struct rvp_setting setting,
                                     struct rvp_options *options, struct rvp_error *error) {
  if (RVP_APPEND(request->settings, request->setting_count, &setting))
    return rvp_options_set(options, setting.name, setting.value, RVP_AS_FLAG, error);
  (void)rvp_fail_memory(error);
  return RVPROF_FAILED;
}

static bool set_clock_period(struct rvp_request *request, const char *value,
                             struct rvp_error *error) {
  struct rvp_text text = {value, value + strspn(value, "0123456789.")};
  if (rvp_text_length(text) <= LONGEST_PERIOD &&
      rvp_take_time(&text, &request->given.clock_period) && !*text.at &&
      request->given.clock_period)
    return true;
  return rvp_fail(error,
                  "--clock-period=%s: give a number above 0 with no unit, such as 500 for a 2 GHz "
                  "clock in a trace of picoseconds",
                  value);
}

static bool set_own(struct rvp_request *request, int flag, const char *value,
                    struct rvp_error *error) {
  switch (flag) {
  case INPUT:
    if (request->input) return rvp_fail(error, "--input is given twice; a run has one trace");
    request->input = value;
    return true;
  case FORMAT:
    request->format = rvp_trace_format_find(value);
    return request->format ||
           rvp_fail(error, "--format=%s: the formats are %s", value, rvp_trace_format_names());
  case COLUMNS:
    request->given.columns = &request->columns;
    return rvp_parse_columns(value, &request->columns, error);
  case CLOCK_PERIOD: return set_clock_period(request, value, error);
  case SCOPE: return rvp_request_scope(&request->waves, value, error);
  case SIGNALS: return rvp_request_signals(&request->waves, value, error);
  case SPIKE_PLUGIN: return request->spike_plugin = true;
  case TRACE_CALLS: return request->trace_calls = true;
  case ECHO: return request->echo = true;
  case VERSION: printf("rvprof-live %s\n", rvprof_version()); return request->answered = true;
  default: return false;
  }
}

static enum rvprof_status read_arguments(struct rvp_request *request, struct rvp_command_line *line,
                                         struct rvp_options *options, struct rvp_error *error) {
  enum rvprof_status status = RVPROF_OK;
  while (status == RVPROF_OK && !request->answered && !request->command) {
    const char *value;
    int flag = rvp_next_argument(line, &value, error);
    if (flag == RVP_ARG_END) break;
    if (flag == RVP_ARG_DASHES) {
      request->command = line->words;
    } else if (flag == RVP_ARG_HELP) {
      print_help(line);
      request->answered = true;
    } else if (flag == RVP_ARG_OPERAND || flag >= OWN_FLAG_COUNT) {
      const char *name = flag == RVP_ARG_OPERAND ? "elf" : line->flags[flag].name;
      status = set_option(request, (struct rvp_setting){name, value}, options, error);
    } else if (!set_own(request, flag, value, error)) {
      status = RVPROF_USAGE;
    }
  }
  return status;
}

/* A flag that only one format has chooses that format. */
static bool imply_format(struct rvp_request *request, const char *flag, const char *name,
                         struct rvp_error *error) {
  if (request->format && request->format != rvp_trace_format_find(name))
    return rvp_fail(error, "%s is for the format %s, not %s", flag, name, request->format->name);
  request->format = rvp_trace_format_find(name);
  return true;
}

static bool is_consistent(const struct rvp_request *request, struct rvp_error *error) {
  if (request->command && !request->command[0])
    return rvp_fail(error, "no simulator after --; try rvprof-live fw.elf -- spike fw.elf");
  if (request->command && request->input)
    return rvp_fail(error, "give either --input or a simulator after --, not both");
  if (request->spike_plugin && !request->command)
    return rvp_fail(error, "--spike-plugin needs Spike's command after --");
  if (request->spike_plugin && (request->trace_calls || request->echo || request->format))
    return rvp_fail(error, "--trace-calls, --echo and --format need a log, so not --spike-plugin");
  if (!request->command && !request->input && isatty(STDIN_FILENO))
    return rvp_fail(error, "no trace: pipe one in, or give --input FILE or -- spike ...; "
                           "rvprof-live --help has examples");
  return true;
}

enum rvprof_status rvp_request_parse(struct rvp_request *request, char **arguments,
                                     struct rvp_options *options, struct rvp_error *error) {
  *request = (struct rvp_request){0};
  enum rvprof_status status = rvp_options_from_environment(options, error);
  if (status != RVPROF_OK) return status;
  struct rvp_command_line line = {.words = arguments};
  struct rvp_flag *flags = all_flags(&line.flag_count);
  if (!flags) {
    (void)rvp_fail_memory(error);
    return RVPROF_FAILED;
  }
  line.flags = flags;
  status = read_arguments(request, &line, options, error);
  free(flags);
  if (status != RVPROF_OK || request->answered) return status;
  if (request->given.columns && !imply_format(request, "--columns", "plain", error))
    return RVPROF_USAGE;
  request->given.waves = &request->waves;
  if (!rvp_resolve_roles(&request->waves, options, error) ||
      (request->waves.scope_count && !imply_format(request, "--scope", "vcd", error)) ||
      (request->waves.assignment_count && !imply_format(request, "--signals", "vcd", error)))
    return RVPROF_USAGE;
  return is_consistent(request, error) ? RVPROF_OK : RVPROF_USAGE;
}
