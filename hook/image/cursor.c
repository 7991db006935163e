#include "image/cursor.h"

#include <string.h>

struct rvp_cursor rvp_cursor_block(struct rvp_cursor *cursor, uint64_t size) {
  struct rvp_cursor block = {cursor->end, cursor->end};
  if (size <= rvp_cursor_left(cursor)) block = (struct rvp_cursor){cursor->at, cursor->at + size};
  cursor->at = block.end;
  return block;
}

uint64_t rvp_cursor_number(struct rvp_cursor *cursor, size_t size) {
  struct rvp_cursor bytes = rvp_cursor_block(cursor, size);
  uint64_t value = 0;
  while (bytes.end > bytes.at) value = value << 8 | *--bytes.end;
  return value;
}

static uint64_t leb128(struct rvp_cursor *cursor, bool is_signed) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && rvp_cursor_left(cursor); shift += 7) {
    uint8_t byte = *cursor->at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte & 0x80) continue;
    return is_signed && (byte & 0x40) ? value | UINT64_MAX << shift << 7 : value;
  }
  cursor->at = cursor->end;
  return 0;
}

uint64_t rvp_cursor_uleb128(struct rvp_cursor *cursor) { return leb128(cursor, false); }

uint64_t rvp_cursor_sleb128(struct rvp_cursor *cursor) { return leb128(cursor, true); }

const char *rvp_cursor_string(struct rvp_cursor *cursor) {
  const char *text = (const char *)cursor->at;
  const uint8_t *terminator = memchr(text, '\0', rvp_cursor_left(cursor));
  cursor->at = terminator ? terminator + 1 : cursor->end;
  return terminator ? text : "";
}
