#include "export/protobuf.h"

#include <stdlib.h>
#include <string.h>

enum { VARINT = 0, LENGTH_DELIMITED = 2, BATCH = 1 << 14 };

void rvp_protobuf_open(struct rvp_protobuf *out, FILE *stream) {
  /* Deep stacks repeat, and then zlib mostly moves its hash table: a small one does as well. */
  enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 5 };
  *out = (struct rvp_protobuf){.stream = stream};
  out->out_of_memory = deflateInit2(&out->zlib, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                                    MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK;
}

static void compress_bytes(struct rvp_protobuf *out, int flush) {
  unsigned char compressed[BATCH];
  out->zlib.next_in = out->bytes;
  out->zlib.avail_in = (uInt)out->used;
  do {
    out->zlib.next_out = compressed;
    out->zlib.avail_out = sizeof compressed;
    (void)deflate(&out->zlib, flush); /* With a sound stream it cannot fail. */
    (void)fwrite(compressed, 1, sizeof compressed - out->zlib.avail_out, out->stream);
  } while (out->zlib.avail_out == 0);
  out->used = 0;
}

bool rvp_protobuf_close(struct rvp_protobuf *out) {
  if (!out->out_of_memory) compress_bytes(out, Z_FINISH);
  (void)deflateEnd(&out->zlib);
  free(out->bytes);
  return !out->out_of_memory;
}

static bool reserve(struct rvp_protobuf *out, size_t size) {
  if (!out->out_of_memory && out->used + size > out->capacity) {
    size_t capacity = 2 * (out->used + size + BATCH);
    unsigned char *bytes = realloc(out->bytes, capacity);
    out->out_of_memory = !bytes;
    if (!bytes) return false;
    out->bytes = bytes;
    out->capacity = capacity;
  }
  return !out->out_of_memory;
}

size_t rvp_protobuf_varint(unsigned char *bytes, uint64_t value) {
  size_t length = 0;
  for (; value > 0x7f; value >>= 7) bytes[length++] = (unsigned char)(value | 0x80);
  bytes[length] = (unsigned char)value;
  return length + 1;
}

void rvp_protobuf_element(struct rvp_protobuf *out, uint64_t value) {
  if (reserve(out, RVP_LONGEST_VARINT))
    out->used += rvp_protobuf_varint(out->bytes + out->used, value);
}

void rvp_protobuf_integer(struct rvp_protobuf *out, unsigned field, uint64_t value) {
  if (!value) return;
  rvp_protobuf_element(out, field << 3 | VARINT);
  rvp_protobuf_element(out, value);
}

void rvp_protobuf_begin(struct rvp_protobuf *out, unsigned field) {
  rvp_protobuf_element(out, field << 3 | LENGTH_DELIMITED);
  out->starts[out->depth++] = out->used;
}

void rvp_protobuf_end(struct rvp_protobuf *out) {
  size_t start = out->starts[--out->depth], length = out->used - start;
  if (!reserve(out, RVP_LONGEST_VARINT)) return;
  unsigned char prefix[RVP_LONGEST_VARINT];
  size_t prefix_length = rvp_protobuf_varint(prefix, length);
  memmove(out->bytes + start + prefix_length, out->bytes + start, length);
  memcpy(out->bytes + start, prefix, prefix_length);
  out->used += prefix_length;
  if (!out->depth && out->used >= BATCH) compress_bytes(out, Z_NO_FLUSH);
}

void rvp_protobuf_bytes(struct rvp_protobuf *out, const void *bytes, size_t size) {
  if (!reserve(out, size)) return;
  memcpy(out->bytes + out->used, bytes, size);
  out->used += size;
}

void rvp_protobuf_string(struct rvp_protobuf *out, unsigned field, const char *text) {
  rvp_protobuf_begin(out, field);
  rvp_protobuf_bytes(out, text, strlen(text));
  rvp_protobuf_end(out);
}
