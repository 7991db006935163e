#include "export/protobuf.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_VARINT = 10, BATCH = 1 << 14 };

void rvp_protobuf_open(struct rvp_protobuf *out, FILE *stream) {
  /* Deep stacks repeat, and then zlib mostly moves its hash table: a small one does as well. */
  enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 5 };
  *out = (struct rvp_protobuf){.stream = stream};
  out->out_of_memory = deflateInit2(&out->zlib, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
                                    MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK;
}

void rvp_protobuf_flush(struct rvp_protobuf *out) {
  if (out->used && !out->out_of_memory) (void)fwrite(out->bytes, 1, out->used, out->stream);
  out->used = 0;
}

static void pass_on(struct rvp_protobuf *out, int flush) {
  if (!out->zlib.state) {
    rvp_protobuf_flush(out);
    return;
  }
  unsigned char compressed[BATCH];
  out->zlib.next_in = out->bytes;
  out->zlib.avail_in = (uInt)out->used;
  out->size += out->used;
  out->used = 0;
  if (!out->stream) return;
  do {
    out->zlib.next_out = compressed;
    out->zlib.avail_out = sizeof compressed;
    (void)deflate(&out->zlib, flush); /* With a sound stream it cannot fail. */
    (void)fwrite(compressed, 1, sizeof compressed - out->zlib.avail_out, out->stream);
  } while (out->zlib.avail_out == 0);
}

bool rvp_protobuf_close(struct rvp_protobuf *out) {
  if (!out->out_of_memory) pass_on(out, Z_FINISH);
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

static void add_varint(struct rvp_protobuf *out, uint64_t value) {
  if (reserve(out, LONGEST_VARINT)) out->used += rvp_protobuf_varint(out->bytes + out->used, value);
}

void rvp_protobuf_integer(struct rvp_protobuf *out, unsigned field, uint64_t value) {
  if (!value) return;
  add_varint(out, field << 3 | RVP_PROTOBUF_VARINT);
  add_varint(out, value);
}

void rvp_protobuf_begin(struct rvp_protobuf *out, unsigned field) {
  add_varint(out, field << 3 | RVP_PROTOBUF_LENGTH_DELIMITED);
  out->starts[out->depth++] = out->used;
}

void rvp_protobuf_end(struct rvp_protobuf *out) {
  size_t start = out->starts[--out->depth], length = out->used - start;
  if (!reserve(out, LONGEST_VARINT)) return;
  unsigned char prefix[LONGEST_VARINT];
  size_t prefix_length = rvp_protobuf_varint(prefix, length);
  memmove(out->bytes + start + prefix_length, out->bytes + start, length);
  memcpy(out->bytes + start, prefix, prefix_length);
  out->used += prefix_length;
  if (!out->depth && out->used >= BATCH) pass_on(out, Z_NO_FLUSH);
}

unsigned char *rvp_protobuf_add_field(struct rvp_protobuf *out, size_t size) {
  if (!out->out_of_memory && !out->depth && out->used >= BATCH) pass_on(out, Z_NO_FLUSH);
  if (!reserve(out, size)) return NULL;
  out->used += size;
  return out->bytes + out->used - size;
}

void rvp_protobuf_string(struct rvp_protobuf *out, unsigned field, const char *text) {
  size_t length = strlen(text);
  unsigned char *at = rvp_protobuf_add_field(out, rvp_protobuf_field_size(length));
  if (at) (void)mempcpy(at + rvp_protobuf_heading(at, field, length), text, length);
}
