/* cJSON's calls take a NULL parent and fail, so a lack of memory shows in the next one. */
#include <cJSON.h>
#include <math.h>

#include "cli/sweep_report.h"

/* As raw text, since cJSON would round a count to a double. */
static bool add_number(cJSON *object, const char *key, long double value) {
  if (isnan(value)) return cJSON_AddNullToObject(object, key);
  char text[64];
  (void)snprintf(text, sizeof text, value == floorl(value) ? "%.0Lf" : "%.17Lg", value);
  return cJSON_AddRawToObject(object, key, text);
}

static bool add_text(cJSON *object, const char *key, const char *text) {
  return text ? cJSON_AddStringToObject(object, key, text) : cJSON_AddNullToObject(object, key);
}

/* Returns `item`, or frees it and returns NULL. */
static cJSON *append(cJSON *array, cJSON *item) {
  if (cJSON_AddItemToArray(array, item)) return item;
  cJSON_Delete(item);
  return NULL;
}

static bool add_names(cJSON *object, const char *key, const struct rvp_names *names) {
  cJSON *array = cJSON_AddArrayToObject(object, key);
  bool ok = array != NULL;
  for (uint32_t i = 0; ok && i < names->count; i++)
    ok = append(array, cJSON_CreateString(names->items[i]));
  return ok;
}

static bool add_ranking(cJSON *object, const struct rvp_sweep *sweep,
                        const struct rvp_ranking *ranking) {
  cJSON *array = cJSON_AddArrayToObject(object, "top");
  bool ok = array != NULL;
  for (uint32_t i = 0; ok && i < ranking->count; i++) {
    const struct rvp_function_cost *cost = &ranking->functions[i];
    cJSON *row = append(array, cJSON_CreateObject());
    ok = add_text(row, "name", cost->name) && add_text(row, "file", cost->file) &&
         add_number(row, "calls", cost->calls) &&
         add_number(row, "self", cost->self[sweep->slot]) &&
         add_number(row, "total", cost->total[sweep->slot]);
  }
  return ok;
}

static bool add_run(cJSON *runs, const struct rvp_sweep *sweep, const struct rvp_sweep_run *run) {
  cJSON *object = append(runs, cJSON_CreateObject());
  bool ok = add_text(object, "run", run->path) &&
            add_text(object, "ending", run->ending ? rvp_ending_names[run->ending] : NULL);
  cJSON *labels = cJSON_AddObjectToObject(object, "labels");
  cJSON *totals = cJSON_AddObjectToObject(object, "totals");
  for (uint32_t i = 0; ok && i < run->label_count; i++)
    ok = add_text(labels, run->labels[i].key, run->labels[i].value);
  for (uint32_t i = 0; ok && i < run->total_count; i++)
    ok = add_number(totals, run->totals[i].name, rvp_value_number(run->totals[i].value));
  return ok && labels && add_names(object, "warnings", &run->warnings) &&
         add_ranking(object, sweep, &run->top);
}

static bool add_spread(cJSON *totals, cJSON *functions, const struct rvp_spread *spread) {
  static const char *const keys[RVP_STATISTIC_COUNT] = {
      "median", "mean", "minimum", "maximum", "relative_standard_error", "drift"};
  cJSON *object = spread->file ? append(functions, cJSON_CreateObject())
                               : cJSON_AddObjectToObject(totals, spread->name);
  bool ok = spread->file
                ? add_text(object, "name", spread->name) && add_text(object, "file", spread->file)
                : add_number(object, "runs", spread->runs);
  for (int i = 0; ok && i < RVP_STATISTIC_COUNT; i++)
    ok = add_number(object, keys[i], spread->statistics.of[i]);
  return ok;
}

static bool add_group(cJSON *groups, const struct rvp_sweep *sweep, const struct rvp_group *group) {
  cJSON *object = append(groups, cJSON_CreateObject());
  bool ok = add_text(object, "value", group->value);
  cJSON *runs = cJSON_AddArrayToObject(object, "runs");
  cJSON *totals = cJSON_AddObjectToObject(object, "totals");
  cJSON *functions = cJSON_AddArrayToObject(object, "functions");
  for (uint32_t i = 0; ok && i < group->run_count; i++)
    ok = append(runs, cJSON_CreateString(sweep->runs[group->runs[i]].path));
  for (uint32_t i = 0; ok && i < group->spread_count; i++)
    ok = add_spread(totals, functions, &group->spreads[i]);
  return ok && functions;
}

bool rvp_write_report_json(const struct rvp_sweep *sweep, FILE *stream) {
  cJSON *report = cJSON_CreateObject();
  bool ok = add_number(report, "format_version", 1) && add_text(report, "metric", sweep->metric) &&
            add_names(report, "left_out", &sweep->failures) &&
            add_number(report, "total", sweep->top.cost) &&
            add_ranking(report, sweep, &sweep->top) &&
            add_text(report, "group_by", sweep->group_by);
  cJSON *groups = cJSON_AddArrayToObject(report, "groups");
  cJSON *runs = cJSON_AddArrayToObject(report, "runs");
  for (uint32_t i = 0; ok && i < sweep->group_count; i++)
    ok = add_group(groups, sweep, &sweep->groups[i]);
  for (uint32_t i = 0; ok && i < sweep->run_count; i++) ok = add_run(runs, sweep, &sweep->runs[i]);
  char *text = ok ? cJSON_Print(report) : NULL;
  ok = text != NULL;
  if (ok) (void)fprintf(stream, "%s\n", text);
  cJSON_free(text);
  cJSON_Delete(report);
  return ok;
}
