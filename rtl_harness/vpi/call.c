#include "call.h"

#include <stdio.h>
#include <stdlib.h>

/* Runs once for each call, as the design loads. Finding the arguments each time would be slow. */
static PLI_INT32 prepare(PLI_BYTE8 *data) {
  const struct rvp_vpi_task *task = (const void *)data;
  vpiHandle place = vpi_handle(vpiSysTfCall, NULL), arguments = vpi_iterate(vpiArgument, place);
  struct rvp_vpi_call found = {.scope = vpi_handle(vpiScope, place)};
  unsigned count = 0;
  for (vpiHandle argument; arguments && (argument = vpi_scan(arguments)); count++)
    if (count < RVP_VPI_MOST_ARGUMENTS) found.arguments[count] = argument;

  struct rvp_vpi_call *call = count == task->argument_count ? malloc(sizeof *call) : NULL;
  if (call)
    *call = found;
  else if (count == task->argument_count)
    (void)fprintf(stderr, "rvprof: %s: out of memory; it is ignored\n", task->name);
  else
    (void)fprintf(stderr, "rvprof: %s: %s takes %u arguments, not %u; it is ignored\n",
                  rvp_vpi_path(&found).text, task->name, task->argument_count, count);
  (void)vpi_put_userdata(place, call);
  return 0;
}

static PLI_INT32 run(PLI_BYTE8 *data) {
  const struct rvp_vpi_task *task = (const void *)data;
  const struct rvp_vpi_call *call = vpi_get_userdata(vpi_handle(vpiSysTfCall, NULL));
  if (call) task->run(call);
  return 0;
}

void rvp_vpi_register(const struct rvp_vpi_task *task) {
  (void)vpi_register_systf(&(s_vpi_systf_data){.type = vpiSysTask,
                                               .tfname = task->name,
                                               .calltf = run,
                                               .compiletf = prepare,
                                               .user_data = (PLI_BYTE8 *)task});
}

uint64_t rvp_vpi_number(const struct rvp_vpi_call *call, unsigned position) {
  PLI_INT32 bits = vpi_get(vpiSize, call->arguments[position]);
  s_vpi_value value = {.format = vpiVectorVal};
  vpi_get_value(call->arguments[position], &value);
  const s_vpi_vecval *words = value.value.vector;
  uint64_t number = (uint32_t)(words[0].aval & ~words[0].bval);
  if (bits > 32) number |= (uint64_t)(uint32_t)(words[1].aval & ~words[1].bval) << 32;
  return bits < 64 ? number & ((UINT64_C(1) << bits) - 1) : number;
}

static struct rvp_vpi_text copy(const char *text) {
  struct rvp_vpi_text copied;
  (void)snprintf(copied.text, sizeof copied.text, "%s", text ? text : "");
  return copied;
}

struct rvp_vpi_text rvp_vpi_text(const struct rvp_vpi_call *call, unsigned position) {
  s_vpi_value value = {.format = vpiStringVal};
  vpi_get_value(call->arguments[position], &value);
  return copy(value.value.str);
}

struct rvp_vpi_text rvp_vpi_path(const struct rvp_vpi_call *call) {
  return copy(vpi_get_str(vpiFullName, call->scope));
}

void rvp_vpi_put_words(const struct rvp_vpi_call *call, unsigned position, const uint32_t *words,
                       size_t count) {
  s_vpi_vecval vector[RVP_VPI_MOST_WORDS] = {0};
  for (size_t i = 0; i < count; i++) vector[i].aval = (PLI_INT32)words[i];
  s_vpi_value value = {.format = vpiVectorVal, .value.vector = vector};
  (void)vpi_put_value(call->arguments[position], &value, NULL, vpiNoDelay);
}

void rvp_vpi_put_number(const struct rvp_vpi_call *call, unsigned position, uint64_t number) {
  rvp_vpi_put_words(call, position, (uint32_t[]){(uint32_t)number, (uint32_t)(number >> 32)}, 2);
}
