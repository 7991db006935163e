#include <strings.h>

#include "readers/descriptions.h"
#include "support/array.h"

extern const struct rvp_trace_format rvp_spike_format, rvp_cva6_format, rvp_ibex_format,
    rvp_rocket_format, rvp_vcd_format, rvp_plain_format;

static const struct rvp_trace_format *const formats[] = {
    &rvp_spike_format,         &rvp_cva6_format,    &rvp_cva6_log.format, &rvp_ibex_format,
    &rvp_cv32e40p.format,      &rvp_veer.format,    &rvp_neorv32.format,  &rvp_rocket_format,
    &rvp_rocket_commit.format, &rvp_dromajo.format, &rvp_qemu.format,     &rvp_execlog.format,
    &rvp_gem5.format,          &rvp_vcd_format,     &rvp_plain_format,
};
_Static_assert(RVP_LENGTH(formats) <= RVP_MOST_FORMATS, "trace.c counts votes for each");

const struct rvp_trace_format *rvp_trace_format_at(size_t index) {
  return index < RVP_LENGTH(formats) ? formats[index] : NULL;
}

const struct rvp_trace_format *rvp_trace_format_find(const char *name) {
  for (size_t i = 0; i < RVP_LENGTH(formats); i++)
    if (strcasecmp(formats[i]->name, name) == 0) return formats[i];
  return NULL;
}
