/* The first byte picks one of the formats that are described as data. */
#include "helpers/transcript.h"
#include "readers/described.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *names[RVP_MOST_FORMATS];
  size_t count = 0;
  for (size_t i = 0; rvp_trace_format_at(i); i++)
    if (rvp_trace_format_at(i)->read == rvp_read_described)
      names[count++] = rvp_trace_format_at(i)->name;
  if (size && count) fuzz_format(names[(uint8_t)(data[0] - '0') % count], data + 1, size - 1);
  return 0;
}
