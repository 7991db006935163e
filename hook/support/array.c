#include "support/array.h"

#include <stdlib.h>
#include <string.h>

bool rvp_array_append(void *items_address, uint32_t *count, const void *item, size_t item_size) {
  char *items;
  memcpy(&items, items_address, sizeof items);
  size_t used = *count;
  if ((used & (used - 1)) == 0) {
    if (used > RVP_NONE / 2) return false;
    items = reallocarray(items, used ? used * 2 : 1, item_size);
    if (!items) return false;
    memcpy(items_address, &items, sizeof items);
  }
  if (item)
    memcpy(items + used * item_size, item, item_size);
  else
    memset(items + used * item_size, 0, item_size);
  ++*count;
  return true;
}
