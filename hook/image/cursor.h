/* Reads little-endian fields from untrusted bytes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The bytes that are left. A read that passes the end gives nothing, and leaves none. */
struct rvp_cursor {
  const uint8_t *at, *end;
};

static inline size_t rvp_cursor_left(const struct rvp_cursor *cursor) {
  return (size_t)(cursor->end - cursor->at);
}

/* The next `size` bytes, as a cursor of their own. */
struct rvp_cursor rvp_cursor_block(struct rvp_cursor *cursor, uint64_t size);

uint64_t rvp_cursor_number(struct rvp_cursor *cursor, size_t size);
uint64_t rvp_cursor_uleb128(struct rvp_cursor *cursor);
uint64_t rvp_cursor_sleb128(struct rvp_cursor *cursor); /* In two's complement. */
const char *rvp_cursor_string(struct rvp_cursor *cursor);
