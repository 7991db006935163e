#include "profile/sections.h"

#include "profile/data.h"
#include "profile/json_fields.h"
#include "profile/locations.h"
#include "profile/namesakes.h"
#include "support/order.h"

#define ROWS(rows, count)                                                                          \
  .rows_offset = offsetof(struct rvp_profile, rows),                                               \
  .count_offset = offsetof(struct rvp_profile, count),                                             \
  .row_size = sizeof *((struct rvp_profile *)0)->rows
#define FIELDS(...) .fields = ((const struct rvp_stored_field[]){__VA_ARGS__, {0}})
#define KNOWN_IF(flag) .is_optional = true, .known_offset = offsetof(struct rvp_profile, flag)
#define TO(section) .target = (section), .type = RVP_AS_INDEX
#define AT(row, member)                                                                            \
  .offset = offsetof(struct rvp_##row, member), .size = sizeof(((struct rvp_##row *)0)->member)

static void check_doubt(struct rvp_json_reader *reader, const void *row) {
  (void)rvp_read_check(reader, ((const struct rvp_warning *)row)->text, "the doubt",
                       "has no warning");
}

static void check_elf(struct rvp_json_reader *reader, const void *row) {
  unsigned xlen = ((const struct rvp_elf *)row)->xlen;
  (void)rvp_read_check(reader, xlen == 32 || xlen == 64, "xlen", "is neither 32 nor 64");
}

static void check_task(struct rvp_json_reader *reader, const void *row) {
  const uint64_t *cost = ((const struct rvp_task *)row)->cost, *totals = reader->profile->totals;
  for (uint32_t i = 0; i < reader->profile->metric_count; i++)
    (void)rvp_read_check(reader, cost[i] <= totals[i], "cost", "exceeds the totals");
}

static void check_task_instance(struct rvp_json_reader *reader, const void *row) {
  const struct rvp_task_instance *task = row;
  for (uint32_t i = 0; i < reader->profile->metric_count; i++)
    (void)rvp_read_check(reader, task->cost[i] <= reader->profile->totals[i], "cost",
                         "exceeds the totals");
}

static void check_thread(struct rvp_json_reader *reader, const void *row) {
  const uint64_t *cost = ((const struct rvp_thread *)row)->cost, *totals = reader->profile->totals;
  for (uint32_t i = 0; i < RVP_FIRST_COUNTER; i++)
    (void)rvp_read_check(reader, cost[i] <= totals[i], "cost", "exceeds the totals");
}

static void check_branch(struct rvp_json_reader *reader, const void *row) {
  const struct rvp_branch *branch = row;
  (void)rvp_read_check(reader, branch->taken <= branch->executed, "taken", "exceeds executed");
}

static void check_execution(struct rvp_json_reader *reader, const void *row) {
  const struct rvp_execution *execution = row;
  (void)rvp_read_check(reader, execution->taken <= execution->executed, "taken",
                       "exceeds executed");
}

static void check_datum(struct rvp_json_reader *reader, const void *row) {
  (void)rvp_read_check(reader, reader->failed || rvp_data_kind_of(row) < RVP_DATA_KINDS, "kind",
                       "is not variable, stack, page or unplaced");
}

static void check_stall(struct rvp_json_reader *reader, const void *row) {
  (void)rvp_read_check(reader, ((const struct rvp_stall *)row)->cause != RVP_ON_RETIRING, "cause",
                       "is no stall");
}

int rvp_longest_first(const void *a, const void *b) {
  const struct rvp_interrupts_off *first = a, *second = b;
  return first->longest != second->longest ? rvp_compare(second->longest, first->longest)
                                           : rvp_compare(first->function, second->function);
}

static int by_rank(const void *a, const void *b) {
  const struct rvp_function *first = a, *second = b;
  int order = rvp_compare_ranks(first, second);
  return order ? order : rvp_compare(first->elf, second->elf);
}

const struct rvp_section rvp_sections[RVP_SECTION_COUNT] = {
    [RVP_LABELS] = {ROWS(labels, label_count), .filter = RVP_KEPT, .has_own_merge = true,
                    FIELDS({AT(label, key), RVP_AS_TEXT, RVP_KEY},
                           {AT(label, value), RVP_AS_TEXT, RVP_LEAST})},
    [RVP_WARNINGS] = {"doubts", ROWS(warnings, warning_count), .filter = RVP_KEPT,
                      .has_own_merge = true, .check = check_doubt,
                      FIELDS({AT(warning, text), RVP_AS_TEXT, RVP_KEY},
                             {"code", AT(warning, doubt.code), RVP_AS_TEXT, RVP_KEY},
                             {"count", AT(warning, doubt.count), RVP_AS_COUNT, RVP_SUM},
                             {"first_pc", AT(warning, doubt.first_pc), RVP_AS_ADDRESS, RVP_LEAST,
                              RVP_OR_NONE})},
    [RVP_ELFS] = {"elfs", ROWS(elfs, elf_count), .filter = RVP_KEPT, .has_own_merge = true,
                  .check = check_elf,
                  FIELDS(
                      {"path", AT(elf, path), RVP_AS_TEXT, RVP_KEY},
                      {"build_id", AT(elf, build_id), RVP_AS_TEXT, RVP_KEY},
                      {"xlen", AT(elf, xlen), RVP_AS_COUNT, RVP_KEY},
                      {"checksum", AT(elf, checksum), RVP_AS_ADDRESS, RVP_KEY, RVP_IF_SET},
                      {"offset", AT(elf, offset), RVP_AS_ADDRESS, RVP_KEY, RVP_IF_SET},
                      {"loaded", AT(elf, is_loaded), RVP_AS_FLAG, RVP_KEY, RVP_IF_SET},
                      /* Builds without an id may differ in these alone. */
                      {"arch", AT(elf, arch), RVP_AS_TEXT, RVP_GREATEST},
                      {"stripped", AT(elf, is_stripped), RVP_AS_FLAG, RVP_GREATEST, RVP_IF_SET})},
    [RVP_FUNCTIONS] = {ROWS(functions, function_count), .filter = RVP_KEPT, .has_own_merge = true,
                       .compare = by_rank,
                       FIELDS({"elf", AT(function, elf), TO(RVP_ELFS), RVP_UNMERGED, RVP_OR_NONE},
                              {"calls", AT(function, calls), RVP_AS_COUNT, RVP_SUM},
                              {"primitive_calls", AT(function, primitive_calls), RVP_AS_COUNT,
                               RVP_SUM},
                              {AT(function, self), RVP_AS_COST, RVP_SUM},
                              {AT(function, total), RVP_AS_COST, RVP_SUM},
                              {"latency", AT(function, latency), RVP_AS_LATENCY, RVP_SUM},
                              {AT(function, max_elapsed), RVP_AS_COUNT, RVP_GREATEST},
                              {AT(function, max_interrupts_off), RVP_AS_COUNT, RVP_GREATEST},
                              {"max_stack", AT(function, max_stack), RVP_AS_COUNT, RVP_GREATEST,
                               RVP_NEEDS_STACK_USE})},
    [RVP_HARTS] = {"harts", ROWS(harts, hart_count), .filter = RVP_KEPT, .is_sorted = true,
                   FIELDS({"id", AT(hart, id), RVP_AS_COUNT, RVP_KEY},
                          {"cost", AT(hart, cost), RVP_AS_COST, RVP_SUM},
                          {"peak_stack", AT(hart, peak_stack), RVP_AS_COUNT, RVP_GREATEST,
                           RVP_NEEDS_STACK_USE},
                          {"last_pc", AT(hart, last_pc), RVP_AS_ADDRESS, RVP_UNMERGED},
                          {"last_stack", AT(hart, last_stack), RVP_AS_STACK, RVP_UNMERGED,
                           .target = RVP_FUNCTIONS, offsetof(struct rvp_hart, last_depth)})},
    [RVP_TASKS] = {"tasks", ROWS(tasks, task_count), .filter = RVP_KEPT, .check = check_task,
                   FIELDS({"entry", AT(task, entry), TO(RVP_FUNCTIONS), RVP_KEY},
                          {"starts", AT(task, starts), RVP_AS_COUNT, RVP_SUM},
                          {"resumes", AT(task, resumes), RVP_AS_COUNT, RVP_SUM},
                          {"cost", AT(task, cost), RVP_AS_COST, RVP_SUM},
                          {"peak_stack", AT(task, peak_stack), RVP_AS_COUNT, RVP_GREATEST,
                           RVP_NEEDS_STACK_USE})},
    [RVP_HANDLERS] = {"handlers", ROWS(handlers, handler_count), .filter = RVP_KEPT_WITH_CALLS,
                      FIELDS({"name", AT(handler, function), TO(RVP_FUNCTIONS), RVP_KEY},
                             {"count", AT(handler, count), RVP_AS_COUNT, RVP_SUM},
                             {"latency", AT(handler, latency), RVP_AS_LATENCY, RVP_SUM})},
    [RVP_TIMELINE] =
        {"timeline", ROWS(timeline, period_count), .filter = RVP_DROPPED,
         FIELDS({"hottest", AT(period, hottest), TO(RVP_FUNCTIONS), RVP_UNMERGED, RVP_OR_NONE},
                {"instructions", AT(period, instructions), RVP_AS_COUNT, RVP_UNMERGED},
                {"cycles", AT(period, cycles), RVP_AS_COUNT, RVP_UNMERGED, RVP_NEEDS_CYCLES},
                {"max_depth", AT(period, max_depth), RVP_AS_COUNT, RVP_UNMERGED})},
    [RVP_TRAP_CAUSES] = {"trap_causes", ROWS(trap_causes, trap_cause_count),
                         .filter = RVP_KEPT_WITH_TRAPS, .is_optional = true, .is_sorted = true,
                         FIELDS(
                             {"is_interrupt", AT(trap_cause, is_interrupt), RVP_AS_FLAG, RVP_KEY},
                             {"cause", AT(trap_cause, cause), RVP_AS_COUNT, RVP_KEY},
                             {"count", AT(trap_cause, count), RVP_AS_COUNT, RVP_SUM},
                             {"latency", AT(trap_cause, latency), RVP_AS_LATENCY, RVP_SUM})},
    [RVP_TASK_INSTANCES] =
        {"task_instances", ROWS(task_instances, task_instance_count), .filter = RVP_KEPT,
         .is_optional = true, .check = check_task_instance,
         FIELDS({"name", AT(task_instance, name), RVP_AS_TEXT, RVP_KEY},
                {"entry", AT(task_instance, entry), TO(RVP_FUNCTIONS), RVP_KEY},
                {"program", AT(task_instance, program), RVP_AS_TEXT, RVP_KEY, RVP_IF_SET},
                {"is_idle", AT(task_instance, is_idle), RVP_AS_FLAG, RVP_GREATEST},
                {"starts", AT(task_instance, starts), RVP_AS_COUNT, RVP_SUM},
                {"resumes", AT(task_instance, resumes), RVP_AS_COUNT, RVP_SUM},
                {"cost", AT(task_instance, cost), RVP_AS_COST, RVP_SUM},
                {"peak_stack", AT(task_instance, peak_stack), RVP_AS_COUNT, RVP_GREATEST,
                 RVP_NEEDS_STACK_USE})},
    [RVP_THREADS] =
        {"threads", ROWS(threads, thread_count), .filter = RVP_KEPT, .is_optional = true,
         .check = check_thread,
         FIELDS({"program", AT(thread, program), RVP_AS_TEXT, RVP_KEY},
                {"process", AT(thread, process), RVP_AS_COUNT, RVP_KEY},
                {"thread", AT(thread, number), RVP_AS_COUNT, RVP_KEY},
                {"task", AT(thread, task), TO(RVP_TASK_INSTANCES), RVP_KEY},
                {"instructions", AT(thread, cost[RVP_INSTRUCTIONS]), RVP_AS_COUNT, RVP_SUM},
                {"cycles", AT(thread, cost[RVP_CYCLES]), RVP_AS_COUNT, RVP_SUM, RVP_NEEDS_CYCLES})},
    [RVP_INTERRUPTS_OFF] =
        {"interrupts_off", ROWS(interrupts_off, interrupts_off_count),
         .filter = RVP_KEPT_WITH_FUNCTION, KNOWN_IF(has_masking), .compare = rvp_longest_first,
         FIELDS({"name", AT(interrupts_off, function), TO(RVP_FUNCTIONS), RVP_KEY},
                {"count", AT(interrupts_off, count), RVP_AS_COUNT, RVP_SUM},
                {"total", AT(interrupts_off, total), RVP_AS_COUNT, RVP_SUM},
                {"longest", AT(interrupts_off, longest), RVP_AS_COUNT, RVP_GREATEST},
                {"longest_at", AT(interrupts_off, longest_at), RVP_AS_STAMP, RVP_UNMERGED},
                {"stack", AT(interrupts_off, stack), RVP_AS_STACK, RVP_UNMERGED,
                 .target = RVP_FUNCTIONS, offsetof(struct rvp_interrupts_off, depth)})},
    [RVP_INTERRUPT_LATENCY] =
        {"interrupt_latency", ROWS(request_lines, request_line_count),
         .filter = RVP_KEPT_WITH_TRAPS, .is_optional = true, .is_sorted = true,
         FIELDS(
             {"line", AT(request_line, line), RVP_AS_COUNT, RVP_KEY},
             {"latency", AT(request_line, latency), RVP_AS_LATENCY, RVP_SUM},
             {"masked_by", AT(request_line, masker), TO(RVP_FUNCTIONS), RVP_UNMERGED, RVP_OR_NONE},
             {"stack", AT(request_line, stack), RVP_AS_STACK, RVP_UNMERGED, .target = RVP_FUNCTIONS,
              offsetof(struct rvp_request_line, depth)})},
    [RVP_PERIOD_SHARES] =
        {"timeline_shares", ROWS(period_shares, period_share_count), .filter = RVP_DROPPED,
         .is_optional = true,
         FIELDS({"period", AT(period_share, period), TO(RVP_TIMELINE), RVP_UNMERGED},
                {"task", AT(period_share, task), TO(RVP_TASK_INSTANCES), RVP_UNMERGED, RVP_IF_SET},
                {"is_interrupts", AT(period_share, is_interrupts), RVP_AS_FLAG, RVP_UNMERGED,
                 RVP_IF_SET},
                {"is_sleep", AT(period_share, is_sleep), RVP_AS_FLAG, RVP_UNMERGED, RVP_IF_SET},
                {"time", AT(period_share, time), RVP_AS_COUNT, RVP_UNMERGED})},
    [RVP_UNRETIRED] = {"unretired_events", ROWS(unretired, unretired_count), .filter = RVP_DROPPED,
                       .is_optional = true,
                       FIELDS({"counter", AT(unretired, counter), RVP_AS_TEXT, RVP_KEY},
                              {"count", AT(unretired, count), RVP_AS_COUNT, RVP_SUM})},
    [RVP_DATA] = {"data", ROWS(data, datum_count), .filter = RVP_KEPT, KNOWN_IF(has_data),
                  .check = check_datum, .compare = rvp_busiest_first,
                  FIELDS({"name", AT(datum, name), RVP_AS_TEXT, RVP_KEY},
                         {"kind", AT(datum, kind), RVP_AS_TEXT, RVP_KEY},
                         {"address", AT(datum, address), RVP_AS_ADDRESS, RVP_LEAST, RVP_OR_NONE},
                         {"size", AT(datum, size), RVP_AS_COUNT, RVP_GREATEST},
                         {"loads", AT(datum, traffic.loads), RVP_AS_COUNT, RVP_SUM},
                         {"stores", AT(datum, traffic.stores), RVP_AS_COUNT, RVP_SUM},
                         {"instructions", AT(datum, traffic.instructions), RVP_AS_COUNT, RVP_SUM},
                         {"cycles", AT(datum, traffic.cycles), RVP_AS_COUNT, RVP_SUM,
                          RVP_NEEDS_CYCLES},
                         {"symbol", AT(datum, symbol), RVP_AS_TEXT, RVP_KEY},
                         {"section", AT(datum, section), RVP_AS_TEXT, RVP_LEAST},
                         {"file", AT(datum, file), RVP_AS_TEXT, RVP_KEY},
                         {"namesake", AT(datum, namesake), RVP_AS_COUNT, RVP_KEY})},
    [RVP_HISTORY] =
        {ROWS(history, event_count), .filter = RVP_KEPT,
         FIELDS(
             {"moment", AT(history_event, moment), RVP_AS_COUNT, RVP_UNMERGED, .place = 1},
             {"function", AT(history_event, function), TO(RVP_FUNCTIONS), RVP_UNMERGED, .place = 3},
             {"task", AT(history_event, task), TO(RVP_TASK_INSTANCES), RVP_UNMERGED, RVP_OR_NONE,
              .place = 4},
             {"hart", AT(history_event, hart), TO(RVP_HARTS), RVP_UNMERGED, .place = 5},
             {"lane", AT(history_event, lane), RVP_AS_COUNT, RVP_UNMERGED, .place = 6})},
    [RVP_LINES] = {ROWS(lines, line_count), .filter = RVP_KEPT,
                   FIELDS(
                       {"outer", AT(line, outer), TO(RVP_LINES), RVP_KEY, RVP_OR_NONE, .place = 4},
                       {"function", AT(line, function), TO(RVP_FUNCTIONS), RVP_KEY, .place = 3},
                       {"number", AT(line, number), RVP_AS_COUNT, RVP_KEY, .place = 2},
                       {AT(line, file), RVP_AS_PATH, RVP_KEY})},
    [RVP_LOCATIONS] = {ROWS(locations, location_count), .filter = RVP_KEPT,
                       FIELDS(
                           {"address", AT(location, address), RVP_AS_ADDRESS, RVP_KEY, .place = 1},
                           {"word", AT(location, word), RVP_AS_ADDRESS, RVP_KEY, .place = 2},
                           {"line", AT(location, line), TO(RVP_LINES), RVP_KEY, .place = 3},
                           {AT(location, instruction_class), RVP_AS_COUNT, RVP_LEAST})},
    [RVP_CONTEXTS] =
        {ROWS(contexts, context_count), .filter = RVP_KEPT,
         FIELDS({"parent", AT(context, parent), TO(RVP_CONTEXTS), RVP_KEY, RVP_OR_NONE, .place = 1},
                {"hart", AT(context, hart), TO(RVP_HARTS), RVP_KEY, .place = 4},
                {AT(context, task), TO(RVP_TASK_INSTANCES), RVP_KEY, RVP_OR_NONE},
                {"function", AT(context, function), TO(RVP_FUNCTIONS), RVP_KEY, .place = 2},
                {"call_site", AT(context, call_site), TO(RVP_LOCATIONS), RVP_KEY, RVP_OR_NONE,
                 .place = 3},
                {AT(context, mode), RVP_AS_CHOICE, RVP_KEY},
                {"calls", AT(context, calls), RVP_AS_COUNT, RVP_SUM, .place = 5})},
    [RVP_BRANCHES] = {"branches", ROWS(branches, branch_count), .filter = RVP_KEPT,
                      KNOWN_IF(has_branches), .check = check_branch,
                      FIELDS({"location", AT(branch, location), TO(RVP_LOCATIONS), RVP_KEY,
                              .place = 1},
                             {"executed", AT(branch, executed), RVP_AS_COUNT, RVP_SUM, .place = 2},
                             {"taken", AT(branch, taken), RVP_AS_COUNT, RVP_SUM, .place = 3},
                             {"cycles", AT(branch, cycles), RVP_AS_COUNT, RVP_SUM, RVP_NEEDS_CYCLES,
                              .place = 4})},
    [RVP_TARGETS] = {"jump_targets", ROWS(targets, target_count), .filter = RVP_KEPT,
                     KNOWN_IF(has_branches), .compare = rvp_commonest_first,
                     FIELDS(
                         {"location", AT(target, location), TO(RVP_LOCATIONS), RVP_KEY, .place = 1},
                         {"address", AT(target, address), RVP_AS_ADDRESS, RVP_KEY, .place = 2},
                         {"function", AT(target, function), TO(RVP_FUNCTIONS), RVP_KEY, RVP_OR_NONE,
                          .place = 3},
                         {"count", AT(target, count), RVP_AS_COUNT, RVP_SUM, .place = 4})},
    [RVP_DATA_ACCESSES] =
        {"data_accesses", ROWS(accesses, access_count), .filter = RVP_KEPT, KNOWN_IF(has_data),
         FIELDS({"location", AT(data_access, location), TO(RVP_LOCATIONS), RVP_KEY, RVP_OR_NONE,
                 .place = 1},
                {"context", AT(data_access, context), TO(RVP_CONTEXTS), RVP_KEY, RVP_OR_NONE,
                 .place = 2},
                {"datum", AT(data_access, datum), TO(RVP_DATA), RVP_KEY, .place = 3},
                {"loads", AT(data_access, traffic.loads), RVP_AS_COUNT, RVP_SUM, .place = 4},
                {"stores", AT(data_access, traffic.stores), RVP_AS_COUNT, RVP_SUM, .place = 5},
                {"instructions", AT(data_access, traffic.instructions), RVP_AS_COUNT, RVP_SUM,
                 .place = 6},
                {"cycles", AT(data_access, traffic.cycles), RVP_AS_COUNT, RVP_SUM, RVP_NEEDS_CYCLES,
                 .place = 7})},
    [RVP_EXECUTIONS] =
        {"executions", ROWS(executions, execution_count), .filter = RVP_DROPPED,
         .is_optional = true, .has_own_merge = true, .check = check_execution,
         FIELDS({"elf", AT(execution, elf), TO(RVP_ELFS), RVP_KEY, .place = 1},
                {"location", AT(execution, location), TO(RVP_LOCATIONS), RVP_KEY, .place = 2},
                {"executed", AT(execution, executed), RVP_AS_COUNT, RVP_SUM, .place = 3},
                {"taken", AT(execution, taken), RVP_AS_COUNT, RVP_SUM, .place = 4})},
    [RVP_STALLS] = {"stalls", ROWS(stalls, stall_count), .filter = RVP_KEPT, KNOWN_IF(has_causes),
                    .check = check_stall,
                    FIELDS(
                        {"location", AT(stall, location), TO(RVP_LOCATIONS), RVP_KEY, .place = 1},
                        {"cause", AT(stall, cause), RVP_AS_CHOICE, RVP_KEY, .place = 2,
                         .choices = rvp_cycle_cause_names, .choice_count = RVP_CYCLE_CAUSES},
                        {"cycles", AT(stall, cycles), RVP_AS_COUNT, RVP_SUM, .place = 3})},
};
