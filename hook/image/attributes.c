#include "image/attributes.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "image/cursor.h"

enum { FORMAT_VERSION = 'A', TAG_FILE = 1, TAG_ARCH = 5, LENGTH_SIZE = 4 };

/* Takes a length and the contents that follow it. The length counts from `start`. */
static struct rvp_cursor take_block(struct rvp_cursor *cursor, const uint8_t *start) {
  uint64_t length = rvp_cursor_number(cursor, LENGTH_SIZE);
  return rvp_cursor_block(cursor, length - (uint64_t)(cursor->at - start));
}

/* `extension` starts with its underscore. In `arch`, a version may follow it. */
static bool has_extension(const char *arch, const char *extension) {
  size_t length = strlen(extension);
  for (const char *at = strchr(arch, '_'); at; at = strchr(at + 1, '_'))
    if (strncasecmp(at, extension, length) == 0 && !isalpha((unsigned char)at[length])) return true;
  return false;
}

static void read_arch(const char *arch, struct rvp_isa *isa) {
  isa->arch = arch;
  bool zce = has_extension(arch, "_zce");
  isa->zcmp |= zce || has_extension(arch, "_zcmp");
  isa->zcmt |= zce || has_extension(arch, "_zcmt");
  isa->zclsd |= has_extension(arch, "_zclsd");
  isa->embedded |= strncasecmp(arch, "rv32e", 5) == 0 || strncasecmp(arch, "rv64e", 5) == 0;
}

/* Odd tags hold strings, and even tags numbers. */
static void read_file_attributes(struct rvp_cursor attributes, struct rvp_isa *isa) {
  while (rvp_cursor_left(&attributes)) {
    uint64_t tag = rvp_cursor_uleb128(&attributes);
    if (tag == TAG_ARCH)
      read_arch(rvp_cursor_string(&attributes), isa);
    else if (tag % 2)
      rvp_cursor_string(&attributes);
    else
      rvp_cursor_uleb128(&attributes);
  }
}

void rvp_attributes_read(const uint8_t *bytes, size_t size, struct rvp_isa *isa) {
  if (size == 0 || bytes[0] != FORMAT_VERSION) return;
  struct rvp_cursor section = {bytes + 1, bytes + size};
  while (rvp_cursor_left(&section)) {
    struct rvp_cursor vendor = take_block(&section, section.at);
    if (strcmp(rvp_cursor_string(&vendor), "riscv") != 0) continue;
    while (rvp_cursor_left(&vendor)) {
      const uint8_t *start = vendor.at;
      uint64_t tag = rvp_cursor_uleb128(&vendor);
      struct rvp_cursor attributes = take_block(&vendor, start);
      if (tag == TAG_FILE) read_file_attributes(attributes, isa);
    }
  }
}
