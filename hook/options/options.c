#include "options/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options/values.h"
#include "support/suggest.h"

enum kind {
  SWITCH,
  CHOICE,
  TEXT,
  LIST,
  LABELS,
  NAMES,
  COUNT,
  MOMENT,
  FREQUENCY,
  DURATION,
  HISTORY
};

struct row {
  struct rvp_option option;
  enum kind kind;
  size_t offset;
  uint64_t least, most; /* Of a COUNT. */
};

#define AT(field) .offset = offsetof(struct rvp_options, field)

/* A CHOICE's argument is "OFF|ON". */
static const struct row rows[] = {
    {{"elf", "FILE[@OFFSET]", NULL, "an ELF that the run executes; may be repeated"},
     LIST,
     AT(elfs)},
    {{"sysroot", "DIR", NULL, "a root file system whose programs may run; may be repeated"},
     LIST,
     AT(sysroots)},
    {{"out", "DIR", "rvprof-out", "the folder that receives the profile"}, TEXT, AT(out)},
    {{"no-source", NULL, NULL, "leave the text of source lines out of profile.html"},
     SWITCH,
     AT(no_source)},
    {{"label", "KEY=VALUE", NULL, "what this run was; may be repeated"}, LABELS, AT(labels)},
    {{"clock", "RATE", NULL, "the core's clock, such as 100MHz, to show times"},
     FREQUENCY,
     AT(clock_hz)},
    {{"counters", "NAME,...", NULL, "up to eight counters that the testbench feeds"},
     NAMES,
     AT(counters)},
    {{"data", NULL, NULL, "count loads and stores by variable, stack and page"}, SWITCH, AT(data)},
    {{"tail-calls", "nest|replace", "nest", "keep a tail caller's frame, or drop it as gdb does"},
     CHOICE,
     AT(replace_tail_calls)},
    {{"traps", "root|nested", "root", "put interrupts at the root, or under the interrupted code"},
     CHOICE,
     AT(nest_traps)},
    {{"no-inlines", NULL, NULL, "leave inlined frames out"}, SWITCH, AT(no_inlines)},
    {{"task-name", "OLD=NEW", NULL, "rename a task; may be repeated"}, LABELS, AT(task_names)},
    {{"history", "last|slowest:F|all|off", "last", "which calls and traps to keep in their order"},
     HISTORY,
     AT(history)},
    {{"min-duration", "N", "0", "leave calls of fewer cycles or instructions out of the history"},
     COUNT,
     AT(min_duration),
     0,
     INT64_MAX},
    {{"start", "PLACE", NULL, "start counting at this function, label or address"},
     LIST,
     AT(start)},
    {{"stop", "PLACE", NULL, "stop counting at this function, label or address"}, LIST, AT(stop)},
    {{"only", "FUNCTION", NULL, "count only inside this function and its callees"}, LIST, AT(only)},
    {{"from", "N[c|i]", NULL, "count only after this cycle or instruction"}, MOMENT, AT(from)},
    {{"to", "N[c|i]", NULL, "count only up to this cycle or instruction"}, MOMENT, AT(to)},
    {{"paused", NULL, NULL, "count nothing until the testbench resumes"}, SWITCH, AT(paused)},
    {{"max-instructions", "N", NULL, "end the run after N instructions"},
     COUNT,
     AT(max_instructions),
     0,
     INT64_MAX},
    {{"max-events", "N", "10000", "events in the history that profile.json keeps"},
     COUNT,
     AT(max_events),
     1,
     10000000},
    {{"max-contexts", "N", "1000000", "nodes in the call tree"},
     COUNT,
     AT(max_contexts),
     1,
     1000000000},
    {{"max-addresses", "N", NULL, "pairs of an address and a call path: 4e6, or 16e6 for Linux"},
     COUNT,
     AT(max_addresses),
     1,
     1000000000},
    {{"max-depth", "N", "4096", "frames on one stack"}, COUNT, AT(max_depth), 1, 10000000},
    {{"max-tasks", "N", "256", "stacks that wait to be resumed"}, COUNT, AT(max_tasks), 1, 1000000},
    {{"max-harts", "N", "128", "harts"}, COUNT, AT(max_harts), 1, 65536},
    {{"max-unnamed", "N", "24000", "functions that no symbol covers"},
     COUNT,
     AT(max_unnamed),
     1,
     10000000},
    {{"snapshot-every", "TIME", "60s", "write the profile so far this often; 0 for never"},
     DURATION,
     AT(snapshot_milliseconds)},
    {{"top", NULL, NULL, "show the hottest functions on the terminal while it runs"},
     SWITCH,
     AT(top)},
    {{"quiet", NULL, NULL, "print warnings and errors only"}, SWITCH, AT(quiet)},
};

static const char *const prefixes[] = {[RVP_AS_NAME] = "",
                                       [RVP_AS_FLAG] = "--",
                                       [RVP_AS_PLUSARG] = "+rvprof_",
                                       [RVP_AS_VARIABLE] = "RVPROF_"};

struct spelt {
  char text[96];
};

static struct spelt spell(const char *prefix, const char *name, enum rvp_spelling spelling) {
  struct spelt spelt;
  (void)snprintf(spelt.text, sizeof spelt.text, "%s%s", prefix, name);
  for (char *letter = spelt.text; *letter; letter++) {
    if (spelling >= RVP_AS_PLUSARG && *letter == '-') *letter = '_';
    if (spelling == RVP_AS_VARIABLE) *letter = (char)toupper((unsigned char)*letter);
  }
  return spelt;
}

static struct spelt variable_of(const char *name) {
  return spell(prefixes[RVP_AS_VARIABLE], name, RVP_AS_VARIABLE);
}

static const struct row *find_row(const char *name) {
  struct spelt wanted = variable_of(name);
  for (size_t i = 0; i < RVP_LENGTH(rows); i++)
    if (strcmp(variable_of(rows[i].option.name).text, wanted.text) == 0) return &rows[i];
  return NULL;
}

const struct rvp_option *rvp_option_at(size_t index) {
  return index < RVP_LENGTH(rows) ? &rows[index].option : NULL;
}

const struct rvp_option *rvp_option_find(const char *name) {
  const struct row *row = find_row(name);
  return row ? &row->option : NULL;
}

static bool is_list(const struct row *row) {
  return row->kind == LIST || row->kind == LABELS || row->kind == NAMES;
}

bool rvp_option_is_list(const struct rvp_option *option) {
  return is_list((const struct row *)option);
}

static void shorten(struct rvp_texts *texts, uint32_t count) {
  while (texts->count > count) free(texts->items[--texts->count]);
}

static void clear(struct rvp_texts *texts) {
  shorten(texts, 0);
  free(texts->items);
  *texts = (struct rvp_texts){0};
}

static bool is_counter_name(const char *name, const struct rvp_texts *others) {
  static const char *const taken[] = {"cycles", "instructions", "ipc", "run"};
  if (!isalpha((unsigned char)*name) || others->count == RVP_MAX_COUNTERS) return false;
  for (const char *letter = name; *letter; letter++)
    if (!isalnum((unsigned char)*letter) && *letter != '_') return false;
  for (uint32_t i = 0; i < others->count; i++)
    if (strcmp(name, others->items[i]) == 0) return false;
  for (size_t i = 0; i < RVP_LENGTH(taken); i++)
    if (strcmp(name, taken[i]) == 0) return false;
  return true;
}

/* A refused value adds none of its items. */
static enum rvprof_status add_items(struct rvp_texts *texts, enum kind kind, const char *value,
                                    bool split) {
  if (texts->is_from_environment) clear(texts);
  uint32_t count = texts->count;
  do {
    size_t length = strcspn(value, split || kind == NAMES ? "," : "");
    char *item = strndup(value, length);
    bool refused = item && !(kind == NAMES    ? is_counter_name(item, texts)
                             : kind == LABELS ? strchr(item, '=') && *item != '='
                                              : length > 0);
    if (!item || refused || !RVP_APPEND(texts->items, texts->count, &item)) {
      free(item);
      shorten(texts, count);
      return refused ? RVPROF_USAGE : RVPROF_FAILED;
    }
    value += length;
  } while (*value++);
  return RVPROF_OK;
}

static enum rvprof_status replace_text(char **text, const char *value) {
  if (!*value) return RVPROF_USAGE;
  char *copy = strdup(value);
  if (!copy) return RVPROF_FAILED;
  free(*text);
  *text = copy;
  return RVPROF_OK;
}

static enum rvprof_status choose_history(struct rvp_history_choice *choice, const char *value) {
  static const char *const modes[] = {[RVP_HISTORY_LAST] = "last",
                                      [RVP_HISTORY_SLOWEST] = "slowest:",
                                      [RVP_HISTORY_ALL] = "all",
                                      [RVP_HISTORY_OFF] = "off"};
  for (unsigned mode = 0; mode < RVP_LENGTH(modes); mode++) {
    size_t length = strlen(modes[mode]);
    if (strncasecmp(value, modes[mode], length) != 0 ||
        (mode == RVP_HISTORY_SLOWEST) == !value[length])
      continue;
    char *function = value[length] ? strdup(value + length) : NULL;
    if (value[length] && !function) return RVPROF_FAILED;
    free(choice->function);
    *choice = (struct rvp_history_choice){mode, function};
    return RVPROF_OK;
  }
  return RVPROF_USAGE;
}

static bool parse_choice(const char *choices, const char *value, bool *second) {
  size_t first_length = strcspn(choices, "|");
  *second = strcasecmp(value, choices + first_length + 1) == 0;
  return *second || (strlen(value) == first_length && !strncasecmp(value, choices, first_length));
}

/* A refused value leaves the field as it was. */
static bool store_scalar(const struct row *row, const char *value, void *field) {
  bool on;
  uint64_t number;
  struct rvp_moment moment;
  if (row->kind == MOMENT) {
    if (!rvp_parse_moment(value, &moment)) return false;
    *(struct rvp_moment *)field = moment;
  } else if (row->kind == SWITCH || row->kind == CHOICE) {
    if (row->kind == SWITCH ? !rvp_parse_switch(value, &on)
                            : !parse_choice(row->option.argument, value, &on))
      return false;
    *(bool *)field = on;
  } else {
    if (row->kind == FREQUENCY ? !rvp_parse_frequency(value, &number)
        : row->kind == DURATION
            ? !rvp_parse_duration(value, &number)
            : !rvp_parse_count(value, &number) || number < row->least || number > row->most)
      return false;
    *(uint64_t *)field = number;
  }
  return true;
}

static void explain_value(const struct row *row, const char *name, const char *value,
                          struct rvp_error *error) {
  static const char *const wanted[HISTORY + 1] = {
      [SWITCH] = "0, 1 or nothing",
      [NAMES] = "up to eight new names of letters, digits and _",
      [MOMENT] = "a count, such as 5000, 2Mcycles or 1e6instructions",
      [FREQUENCY] = "a rate, such as 100MHz",
      [DURATION] = "a time, such as 30s or 5m"};
  if (row->kind == COUNT)
    rvp_error_set(error, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name,
                  row->least, row->most, value);
  else
    rvp_error_set(error, "%s takes %s, not '%s'", name,
                  wanted[row->kind] ? wanted[row->kind] : row->option.argument, value);
}

static void explain_name(const char *name, enum rvp_spelling spelling, struct rvp_error *error) {
  struct spelt names[RVP_LENGTH(rows)];
  struct rvp_suggester suggester = {.typed = name};
  for (size_t i = 0; i < RVP_LENGTH(rows); i++) {
    names[i] = spell("", rows[i].option.name, spelling);
    rvp_suggest_offer(&suggester, names[i].text);
  }
  rvp_error_set(error, "unknown option %s%s%s", prefixes[spelling], name,
                rvp_suggest_text(&suggester, prefixes[spelling]));
}

enum rvprof_status rvp_options_set(struct rvp_options *options, const char *name, const char *value,
                                   enum rvp_spelling spelling, struct rvp_error *error) {
  const struct row *row = find_row(name);
  if (!row) {
    explain_name(name, spelling, error);
    return RVPROF_USAGE;
  }
  if (!value && row->kind != SWITCH) value = "";
  void *field = (char *)options + row->offset;
  enum rvprof_status status;
  if (is_list(row))
    status = add_items(field, row->kind, value, spelling >= RVP_AS_PLUSARG);
  else if (row->kind == TEXT)
    status = replace_text(field, value);
  else if (row->kind == HISTORY)
    status = choose_history(field, value);
  else
    status = store_scalar(row, value, field) ? RVPROF_OK : RVPROF_USAGE;

  if (status == RVPROF_FAILED) (void)rvp_fail_memory(error);
  if (status == RVPROF_USAGE)
    explain_value(row, spell(prefixes[spelling], row->option.name, spelling).text, value, error);
  return status;
}

enum rvprof_status rvp_options_from_environment(struct rvp_options *options,
                                                struct rvp_error *error) {
  enum rvprof_status result = RVPROF_OK;
  for (const struct row *row = rows; row < rows + RVP_LENGTH(rows); row++) {
    const char *value = getenv(variable_of(row->option.name).text);
    if (!value || !*value) continue;
    enum rvprof_status status =
        rvp_options_set(options, row->option.name, value, RVP_AS_VARIABLE, error);
    if (status != RVPROF_OK) result = status;
    void *field = (char *)options + row->offset;
    if (is_list(row)) ((struct rvp_texts *)field)->is_from_environment = true;
  }
  return result;
}

bool rvp_options_init(struct rvp_options *options) {
  *options = (struct rvp_options){0};
  struct rvp_error error;
  for (const struct row *row = rows; row < rows + RVP_LENGTH(rows); row++) {
    const struct rvp_option *option = &row->option;
    if (option->initial &&
        rvp_options_set(options, option->name, option->initial, RVP_AS_NAME, &error) != RVPROF_OK)
      return false;
  }
  return true;
}

void rvp_options_free(struct rvp_options *options) {
  for (const struct row *row = rows; row < rows + RVP_LENGTH(rows); row++)
    if (is_list(row)) clear((void *)((char *)options + row->offset));
  free(options->out);
  free(options->history.function);
}
