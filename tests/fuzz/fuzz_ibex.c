#include "helpers/transcript.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_format("ibex", data, size);
  return 0;
}
