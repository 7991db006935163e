/* rvprof place: what to put in a fast memory, in a form that a linker takes. */
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/placement.h"
#include "cli/selection.h"
#include "export/summary.h"
#include "profile/number.h"
#include "support/output_file.h"

struct request {
  uint64_t bytes;
  enum rvp_demand_kind by;
  const char *path; /* Or NULL. */
  bool is_for_lld;
};

/* As in a linker script, K is 1,024. */
static bool parse_size(const char *text, uint64_t *bytes) {
  static const char *const units[] = {"", "B", "", "K", "KB", "KiB", "M", "MB", "MiB"};
  char *unit;
  errno = 0;
  *bytes = strtoull(text, &unit, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
  if (*text < '0' || *text > '9' || errno) return false;
  for (size_t i = 0; i < RVP_LENGTH(units); i++)
    if (strcasecmp(unit, units[i]) == 0)
      return !__builtin_mul_overflow(*bytes, UINT64_C(1) << i / 3 * 10, bytes) && *bytes;
  return false;
}

static int read_request(const struct rvp_arguments *arguments, struct request *request) {
  const char *size = rvp_flag_value(arguments, "size"), *by = rvp_flag_value(arguments, "by");
  const char *format = rvp_flag_value(arguments, "format"),
             *path = rvp_flag_value(arguments, "out");
  if (!size || !parse_size(size, &request->bytes))
    return rvp_complain(RVP_EXIT_USAGE, "place needs the fast memory's size, such as --size=16K");
  if (strcasecmp(by, "accesses") != 0 && strcasecmp(by, "stalls") != 0)
    return rvp_complain(RVP_EXIT_USAGE, "--by takes accesses or stalls, not '%s'", by);
  if (format && strcasecmp(format, "ld") != 0 && strcasecmp(format, "lld") != 0)
    return rvp_complain(RVP_EXIT_USAGE, "--format takes ld or lld, not '%s'", format);
  request->by = strcasecmp(by, "stalls") == 0 ? RVP_STALL_CYCLES : RVP_ACCESSES;
  request->path = path ? path : format ? "-" : NULL;
  request->is_for_lld =
      format ? strcasecmp(format, "lld") == 0 : path && fnmatch("*.order", path, FNM_CASEFOLD) == 0;
  return RVP_EXIT_DONE;
}

static void exclude(struct rvp_placement *placement, const char *pattern) {
  bool has_matched = false;
  for (uint32_t i = 0; i < placement->count; i++) {
    struct rvp_placeable *item = &placement->items[i];
    bool matches = fnmatch(pattern, item->name, 0) == 0 || fnmatch(pattern, item->symbol, 0) == 0;
    for (uint32_t j = 0; j < item->alias_count; j++)
      matches |= fnmatch(pattern, item->aliases[j], 0) == 0;
    item->is_excluded |= matches;
    has_matched |= matches;
  }
  if (!has_matched) (void)rvp_complain(RVP_EXIT_DONE, "--exclude=%s names nothing", pattern);
}

/* Linkers take a name beyond ASCII only in quotes, and lld takes no wildcard there. */
static void write_sections_of(const char *symbol, bool is_variable, FILE *stream) {
  /* Compilers put a word such as "hot" before some functions' names. */
  static const char *const prefixes[2][2][11] = {
      {{"text", "text.*"}, {"text", "text.hot", "text.startup", "text.unlikely", "text.exit"}},
      {{"data", "sdata", "bss", "sbss", "rodata", "srodata", "data.rel*"},
       {"data", "sdata", "bss", "sbss", "rodata", "srodata", "data.rel", "data.rel.local",
        "data.rel.ro", "data.rel.ro.local"}}};
  bool is_quoted = false;
  for (const char *letter = symbol; *letter; letter++) is_quoted |= !isascii(*letter);
  const char *const *prefix = prefixes[is_variable][is_quoted], *quote = is_quoted ? "\"" : "";
  for (size_t i = 0; prefix[i]; i++)
    (void)fprintf(stream, "%s%s.%s.%s%s", i ? " " : "", quote, prefix[i], symbol, quote);
}

static void write_sections(const struct rvp_placeable *item, FILE *stream) {
  (void)fputs("*(", stream);
  write_sections_of(item->symbol, item->is_variable, stream);
  for (uint32_t i = 0; i < item->alias_count; i++) {
    (void)fputc(' ', stream);
    write_sections_of(item->aliases[i], item->is_variable, stream);
  }
  (void)fputs(")\n", stream);
}

static bool write_for_linker(const struct rvp_placement *placement, const struct request *request,
                             struct rvp_error *error) {
  struct rvp_output_file file;
  if (!rvp_output_open(&file, request->path, error)) return false;
  if (!request->is_for_lld)
    (void)fprintf(file.stream, "/* By rvprof place, for a memory of %" PRIu64 " bytes. */\n",
                  request->bytes);
  for (uint32_t i = 0; i < placement->chosen_count; i++) {
    const struct rvp_placeable *item = &placement->items[placement->chosen[i]];
    if (request->is_for_lld)
      (void)fprintf(file.stream, "%s\n", item->symbol);
    else
      write_sections(item, file.stream);
  }
  return rvp_output_close(&file, true, error);
}

static bool print_items(const struct rvp_placement *placement, FILE *stream) {
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "bytes");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "accesses");
  if (placement->profile->has_causes) rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "stalls");
  rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "kind");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "name");
  for (uint32_t i = 0; i < placement->chosen_count; i++) {
    const struct rvp_placeable *item = &placement->items[placement->chosen[i]];
    rvp_text_table_cell(&table, "%" PRIu64, rvp_placement_words(item->size) * RVP_PLACEMENT_WORD);
    rvp_text_table_cell(&table, "%" PRIu64, item->demand[RVP_ACCESSES]);
    if (placement->profile->has_causes)
      rvp_text_table_cell(&table, "%" PRIu64, item->demand[RVP_STALL_CYCLES]);
    rvp_text_table_cell(&table, "%s", item->is_variable ? "variable" : "function");
    rvp_text_table_cell(&table, "%s", item->name);
  }
  return rvp_text_table_print(&table, rvp_style_of(stream), stream);
}

static void print_shares(const struct rvp_placement *placement, bool of_variables, FILE *stream) {
  static const char *const titles[][RVP_DEMAND_KINDS] = {
      {"fetches", "stall cycles of fetches"},
      {"loads and stores", "stall cycles of loads and stores"}};
  uint64_t covered[RVP_DEMAND_KINDS] = {0};
  for (uint32_t i = 0; i < placement->count; i++)
    if (placement->items[i].is_chosen && placement->items[i].is_variable == of_variables)
      rvp_cost_add(covered, placement->items[i].demand, RVP_DEMAND_KINDS);
  const uint64_t *whole = placement->whole[of_variables];
  for (unsigned kind = 0; kind < (placement->profile->has_causes ? RVP_DEMAND_KINDS : 1); kind++)
    (void)fprintf(stream, "  %6s of the %s (%" PRIu64 " of %" PRIu64 ")\n",
                  rvp_format_percent(covered[kind], whole[kind]).text, titles[of_variables][kind],
                  covered[kind], whole[kind]);
}

/* Names what would matter, but cannot be moved by its name. */
static void print_fixed(const struct rvp_placement *placement, FILE *stream) {
  enum { NOTABLE_PART = 100 };
  for (uint32_t i = 0; i < placement->count; i++) {
    const struct rvp_placeable *item = &placement->items[i];
    uint64_t own = item->demand[RVP_ACCESSES],
             whole = placement->whole[item->is_variable][RVP_ACCESSES];
    if (item->is_fixed && own > whole / NOTABLE_PART)
      (void)fprintf(stream, "%s has %s of the %s, but no section of its own; place it by hand\n",
                    item->name, rvp_format_percent(own, whole).text,
                    item->is_variable ? "loads and stores" : "fetches");
  }
}

/* The ELF cannot show whether these picks had sections of their own. */
static void print_doubtful(const struct rvp_placement *placement, FILE *stream) {
  enum { SMALL_DATA_LIMIT = 8 };
  bool has_small_variable = false;
  const char *first = NULL;
  uint32_t count = 0;
  for (uint32_t i = 0; i < placement->chosen_count; i++) {
    const struct rvp_placeable *item = &placement->items[placement->chosen[i]];
    if (item->lacks_source && !count++) first = item->name;
    has_small_variable |= item->is_variable && item->size <= SMALL_DATA_LIMIT;
  }
  if (has_small_variable && placement->is_by_clang)
    (void)fputs("With clang, variables of up to 8 bytes move only if compiled with "
                "-msmall-data-limit=0\n",
                stream);
  if (count)
    (void)fprintf(stream,
                  "Functions without debug information may be assembly, which does not move: "
                  "%" PRIu32 " of these, such as %s\n",
                  count, first);
}

static bool print_report(const struct rvp_placement *placement, uint64_t bytes, FILE *stream) {
  if (!print_items(placement, stream)) return false;
  uint64_t words = 0;
  for (uint32_t i = 0; i < placement->chosen_count; i++)
    words += rvp_placement_words(placement->items[placement->chosen[i]].size);
  (void)fprintf(stream, "\nThese need at most %" PRIu64 " of %" PRIu64 " bytes, and cover:\n",
                words * RVP_PLACEMENT_WORD, bytes);
  if (placement->moves_functions) print_shares(placement, false, stream);
  if (placement->moves_variables) print_shares(placement, true, stream);
  print_fixed(placement, stream);
  print_doubtful(placement, stream);
  return true;
}

static bool place(struct rvp_placement *placement, const struct rvp_arguments *arguments,
                  const struct request *request, struct rvp_error *error) {
  if (placement->moves_variables && !placement->profile->has_data)
    return rvp_fail(error, "the run did not count loads and stores; profile it again with --data");
  if (request->by == RVP_STALL_CYCLES && !placement->profile->has_causes)
    return rvp_fail(error, "--by=stalls needs a profile that has cycles by cause");
  struct rvp_given_elfs given;
  bool ok = rvp_given_elfs_read(&given, rvp_flag_values(arguments, "elf"), error) &&
            rvp_placement_read(placement, &given, error);
  rvp_given_elfs_free(&given);
  struct rvp_words excluded = rvp_flag_values(arguments, "exclude");
  for (uint32_t i = 0; ok && i < excluded.count; i++) exclude(placement, excluded.items[i]);
  if (!ok) return false;
  if (!rvp_placement_choose(placement, request->bytes, request->by)) return rvp_fail_memory(error);
  bool is_piped = request->path && strcmp(request->path, "-") == 0;
  return (print_report(placement, request->bytes, is_piped ? stderr : stdout) ||
          rvp_fail_memory(error)) &&
         (!request->path || write_for_linker(placement, request, error));
}

static int run(const struct rvp_arguments *arguments) {
  struct request request = {0};
  int status = read_request(arguments, &request);
  if (status) return status;
  struct rvp_selection selection;
  status = rvp_select(&selection, arguments);
  bool is_data_only = rvp_flag_value(arguments, "data-only");
  struct rvp_placement placement = {selection.profile, !is_data_only,
                                    .moves_variables =
                                        is_data_only || rvp_flag_value(arguments, "data")};
  struct rvp_error error;
  if (!status && !place(&placement, arguments, &request, &error))
    status = rvp_complain(RVP_EXIT_FAILED, "%s: %s", selection.path, error.text);
  if (!status) rvp_print_warnings(selection.profile, stderr);
  rvp_placement_free(&placement);
  rvp_profile_free(selection.profile);
  return status;
}

static const struct rvp_flag flags[] = {
    {"size", 0, "BYTES", "the room in the fast memory, such as 16K or 0x4000", NULL},
    {"data", 0, NULL, "also pick variables; the run must have had --data", NULL},
    {"data-only", 0, NULL, "pick variables and no functions", NULL},
    {"by", 0, "accesses|stalls", "what to cover most of", "accesses"},
    {"exclude", 0, "PATTERN", "leave this function or variable where it is; may be repeated", NULL},
    {"out", 'o', "FILE", "write the choice for a linker", NULL},
    {"format", 'f', "ld|lld", "a fragment of a linker script, or an ordering file (*.order)", NULL},
    {"elf", 0, "FILE", "read this ELF, and not those the profile names", NULL},
    RVP_FILTER_FLAGS,
};

const struct rvp_command rvp_place_command = {
    .name = "place",
    .summary = "pick what gains most from a fast memory, for the linker",
    .synopsis = "PROFILE --size=BYTES [-o FILE] [OPTION]...",
    .description =
        "Picks the functions, and with --data the variables, that gain most from a fast\n"
        "memory, and shows what share of the run they cover. It reads the ELF that ran.\n"
        "To link with its file, compile with -ffunction-sections and -fdata-sections.\n",
    .examples = "  rvprof place rvprof-out --size=16K -o fast.ld\n"
                "  rvprof place rvprof-out --size=4K --focus=on_timer --data -o fast.order\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 1,
    .most_operands = 1,
    .run = run};
