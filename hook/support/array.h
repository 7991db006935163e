/* Growing arrays, held as a pointer and a count. The capacity follows from the count. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An index that refers to nothing. */
#define RVP_NONE UINT32_MAX

#define RVP_LENGTH(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))

/* Copies *item, or zeros if it is NULL, to the end of `items`, which is NULL or was grown only this
 * way; free() frees it. False without memory, and then nothing has changed. */
#define RVP_APPEND(items, count, item) rvp_array_append(&(items), &(count), item, sizeof *(items))

bool rvp_array_append(void *items_address, uint32_t *count, const void *item, size_t item_size);
