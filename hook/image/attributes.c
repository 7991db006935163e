#include "image/attributes.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { FORMAT_VERSION = 'A', TAG_FILE = 1, TAG_ARCH = 5, LENGTH_SIZE = 4 };

/* The bytes that are left. A read that fails leaves none. */
struct cursor {
  const uint8_t *at, *end;
};

static uint64_t take_uleb128(struct cursor *cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
    uint8_t byte = *cursor->at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  cursor->at = cursor->end;
  return 0;
}

static const char *take_string(struct cursor *cursor) {
  const char *text = (const char *)cursor->at;
  const uint8_t *terminator = memchr(text, '\0', (size_t)(cursor->end - cursor->at));
  cursor->at = terminator ? terminator + 1 : cursor->end;
  return terminator ? text : "";
}

/* Takes a length and the contents that follow it. The length counts from `start`. */
static struct cursor take_block(struct cursor *cursor, const uint8_t *start) {
  struct cursor contents = {cursor->end, cursor->end};
  if (cursor->end - cursor->at >= LENGTH_SIZE) {
    size_t length = 0, header = (size_t)(cursor->at - start) + LENGTH_SIZE;
    for (int i = LENGTH_SIZE; i-- > 0;) length = length << 8 | cursor->at[i];
    if (length >= header && length <= (size_t)(cursor->end - start))
      contents = (struct cursor){start + header, start + length};
  }
  cursor->at = contents.end;
  return contents;
}

/* `extension` starts with its underscore. In `arch`, a version may follow it. */
static bool has_extension(const char *arch, const char *extension) {
  size_t length = strlen(extension);
  for (const char *at = strchr(arch, '_'); at; at = strchr(at + 1, '_'))
    if (strncasecmp(at, extension, length) == 0 && !isalpha((unsigned char)at[length])) return true;
  return false;
}

static void read_arch(const char *arch, struct rvp_isa *isa) {
  bool zce = has_extension(arch, "_zce");
  isa->zcmp |= zce || has_extension(arch, "_zcmp");
  isa->zcmt |= zce || has_extension(arch, "_zcmt");
  isa->embedded |= strncasecmp(arch, "rv32e", 5) == 0 || strncasecmp(arch, "rv64e", 5) == 0;
}

/* Odd tags hold strings, and even tags numbers. */
static void read_file_attributes(struct cursor attributes, struct rvp_isa *isa) {
  while (attributes.at < attributes.end) {
    uint64_t tag = take_uleb128(&attributes);
    if (tag == TAG_ARCH)
      read_arch(take_string(&attributes), isa);
    else if (tag % 2)
      take_string(&attributes);
    else
      take_uleb128(&attributes);
  }
}

void rvp_attributes_read(const uint8_t *bytes, size_t size, struct rvp_isa *isa) {
  if (size == 0 || bytes[0] != FORMAT_VERSION) return;
  struct cursor section = {bytes + 1, bytes + size};
  while (section.at < section.end) {
    struct cursor vendor = take_block(&section, section.at);
    if (strcmp(take_string(&vendor), "riscv") != 0) continue;
    while (vendor.at < vendor.end) {
      const uint8_t *start = vendor.at;
      uint64_t tag = take_uleb128(&vendor);
      struct cursor attributes = take_block(&vendor, start);
      if (tag == TAG_FILE) read_file_attributes(attributes, isa);
    }
  }
}
