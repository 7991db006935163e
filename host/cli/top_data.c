/* The tables of --data: what was loaded and stored, and by which functions. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/top_cells.h"
#include "profile/data.h"
#include "profile/elf_names.h"
#include "profile/lookup.h"
#include "profile/number.h"
#include "support/suggest.h"

static void add_traffic_columns(struct rvp_text_table *table, const struct rvp_profile *profile) {
  rvp_text_table_column(table, RVP_NUMBER_COLUMN, "loads");
  rvp_text_table_column(table, RVP_NUMBER_COLUMN, "stores");
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "share");
  if (!profile->has_cycles) return;
  rvp_text_table_column(table, RVP_NUMBER_COLUMN, "cycles");
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "CPI");
}

/* `whole` is a number of loads and stores. Those of custom instructions are not known. */
static void add_traffic(struct rvp_text_table *table, const struct rvp_profile *profile,
                        const struct rvp_traffic *traffic, uint64_t whole) {
  uint64_t accesses = rvp_traffic_accesses(traffic);
  if (accesses) {
    rvp_text_table_cell(table, "%" PRIu64, traffic->loads);
    rvp_text_table_cell(table, "%" PRIu64, traffic->stores);
    rvp_text_table_cell(table, "%s", rvp_format_percent(accesses, whole).text);
  }
  for (int i = 0; !accesses && i < 3; i++) rvp_text_table_cell(table, "-");
  if (!profile->has_cycles) return;
  rvp_text_table_cell(table, "%" PRIu64, traffic->cycles);
  rvp_text_table_cell(table, "%s", rvp_format_ratio(traffic->cycles, traffic->instructions).text);
}

static void add_name(struct rvp_text_table *table, const struct rvp_datum *datum) {
  rvp_text_table_cell(table, *datum->file ? "%s (%s)" : "%s", datum->name, datum->file);
}

static const char *user_name(const struct rvp_profile *profile, const struct rvp_data_use *use) {
  return use->function == RVP_NONE ? "[unknown]"
                                   : rvp_shown_name(&profile->functions[use->function]);
}

static void print_unplaced(const struct rvp_profile *profile, uint64_t whole) {
  uint64_t accesses = 0, custom = 0;
  for (const struct rvp_datum *datum = profile->data; datum < profile->data + profile->datum_count;
       datum++) {
    if (rvp_data_kind_of(datum) != RVP_UNPLACED) continue;
    accesses += rvp_traffic_accesses(&datum->traffic);
    if (!rvp_traffic_accesses(&datum->traffic)) custom += datum->traffic.instructions;
  }
  if (accesses)
    printf("%" PRIu64 " of the %" PRIu64 " loads and stores could not be placed\n", accesses,
           whole);
  if (custom) printf("%" PRIu64 " custom instructions may have loaded or stored more\n", custom);
}

bool rvp_top_data(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->datum_count) return true;
  uint32_t count, *first_uses = rvp_indices(profile->datum_count);
  struct rvp_data_use *uses = rvp_data_uses(profile, &count);
  bool has_memory = uses && first_uses;
  struct rvp_text_table table = {.out_of_memory = !has_memory};
  if (has_memory) memset(first_uses, 0xff, profile->datum_count * sizeof *first_uses);
  uint64_t whole = 0;
  for (uint32_t i = count; has_memory && i-- > 0;) {
    first_uses[uses[i].datum] = i;
    whole += rvp_traffic_accesses(&uses[i].traffic);
  }
  add_traffic_columns(&table, profile);
  rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "bytes");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "data");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "most used by");
  for (uint32_t i = 0; has_memory && i < profile->datum_count && i < top->rows; i++) {
    const struct rvp_datum *datum = &profile->data[i];
    add_traffic(&table, profile, &datum->traffic, whole);
    rvp_text_table_cell(&table, datum->size ? "%" PRIu64 : "-", datum->size);
    add_name(&table, datum);
    rvp_text_table_cell(&table, "%s",
                        first_uses[i] == RVP_NONE ? "-" : user_name(profile, &uses[first_uses[i]]));
  }
  free(first_uses);
  free(uses);
  if (!rvp_top_print(&table, profile->datum_count, top->rows)) return false;
  print_unplaced(profile, whole);
  return true;
}

static bool datum_answers(const struct rvp_datum *datum, const char *name) {
  return strcmp(name, datum->name) == 0 || (*name && strcmp(name, datum->symbol) == 0) ||
         fnmatch(name, datum->name, 0) == 0 ||
         /* A bracket would begin a set of characters. */
         (*name == '[' && *datum->name == '[' && fnmatch(name + 1, datum->name + 1, 0) == 0);
}

static bool function_answers(const struct rvp_profile *profile, uint32_t function,
                             struct rvp_query query) {
  return query.text && profile->functions[function].kind != RVP_INLINED &&
         rvp_function_answers(&profile->functions[function], query);
}

/* Its text is NULL if no function has the name. */
static struct rvp_query function_query(const struct rvp_profile *profile, const char *name) {
  struct rvp_query query;
  return rvp_require_function(profile, name, &query, &(struct rvp_error){0})
             ? query
             : (struct rvp_query){0};
}

bool rvp_top_require_data(const struct rvp_profile *profile, const char *name,
                          struct rvp_error *error) {
  if (!profile->has_data) return rvp_fail(error, "it has no data; each run needs --data for that");
  struct rvp_suggester near = {.typed = name};
  for (uint32_t i = 0; i < profile->datum_count; i++) {
    if (datum_answers(&profile->data[i], name)) return true;
    rvp_suggest_offer(&near, profile->data[i].name);
  }
  struct rvp_query query = function_query(profile, name);
  for (uint32_t i = 0; i < profile->function_count; i++) {
    if (function_answers(profile, i, query)) return true;
    rvp_suggest_offer(&near, rvp_shown_name(&profile->functions[i]));
  }
  if (query.text)
    return rvp_fail(error, "'%.400s' is always inlined; --focus shows the data that it touches",
                    name);
  return rvp_fail(error, "no function, and no data that was touched, is named %.400s%s", name,
                  rvp_suggest_text(&near, ""));
}

struct use_list {
  struct rvp_data_use *items;
  uint32_t count;
};

/* The uses of one datum, or else those by one function. */
static bool print_uses(const struct rvp_top *top, struct use_list uses, bool is_of_datum,
                       uint32_t subject) {
  const struct rvp_profile *profile = top->profile;
  uint64_t whole = 0;
  for (const struct rvp_data_use *use = uses.items; use < uses.items + uses.count; use++)
    if ((is_of_datum ? use->datum : use->function) == subject)
      whole += rvp_traffic_accesses(&use->traffic);
  printf(": %" PRIu64 " loads and stores\n", whole);
  struct rvp_text_table table = {0};
  uint32_t rows = 0;
  for (const struct rvp_data_use *use = uses.items; use < uses.items + uses.count; use++) {
    if ((is_of_datum ? use->datum : use->function) != subject || rows++ >= top->rows) continue;
    if (rows == 1) {
      add_traffic_columns(&table, profile);
      rvp_text_table_column(&table, RVP_TEXT_COLUMN, is_of_datum ? "function" : "data");
    }
    add_traffic(&table, profile, &use->traffic, whole);
    if (is_of_datum)
      rvp_text_table_cell(&table, "%s", user_name(profile, use));
    else
      add_name(&table, &profile->data[use->datum]);
  }
  return !rows || rvp_top_print(&table, rows, top->rows);
}

bool rvp_top_data_uses(const struct rvp_top *top, const char *name) {
  const struct rvp_profile *profile = top->profile;
  struct use_list uses;
  bool ok = (uses.items = rvp_data_uses(profile, &uses.count));
  for (uint32_t i = 0; ok && i < profile->datum_count; i++) {
    const struct rvp_datum *datum = &profile->data[i];
    if (!datum_answers(datum, name)) continue;
    printf(*datum->file ? "\n%s (%s)" : "\n%s", datum->name, datum->file);
    if (datum->size) printf(", %" PRIu64 " bytes at 0x%" PRIx64, datum->size, datum->address);
    ok = print_uses(top, uses, true, i);
  }
  struct rvp_query query = function_query(profile, name);
  for (uint32_t i = 0; ok && i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[i];
    if (!function_answers(profile, i, query)) continue;
    putchar('\n');
    rvp_print_full_name(function, stdout);
    if (*function->file) printf(" (%s)", function->file);
    ok = print_uses(top, uses, false, i);
  }
  free(uses.items);
  return ok;
}
