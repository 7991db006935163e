#include "image/attributes.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct rvp_isa isa = {0};
  rvp_attributes_read(data, size, &isa);
  return 0;
}
