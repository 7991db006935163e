/* A stream of protocol buffer fields, of which only the current one is held in memory. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

/* Messages nest at most this deep. */
enum { RVP_PROTOBUF_DEPTH = 3 };
enum { RVP_PROTOBUF_VARINT = 0, RVP_PROTOBUF_LENGTH_DELIMITED = 2 };

struct rvp_protobuf {
  FILE *stream;
  z_stream zlib;        /* Zeroed if the stream is not gzipped. */
  unsigned char *bytes; /* Not yet compressed. */
  size_t used, capacity;
  uint64_t size; /* Of what has been compressed, before it was. */
  size_t starts[RVP_PROTOBUF_DEPTH];
  unsigned depth;
  bool out_of_memory;
};

/* Opens a gzipped one. Without a stream, it only finds `size`. Always close it. Closing is false if
 * memory ran out at any step. */
void rvp_protobuf_open(struct rvp_protobuf *out, FILE *stream);
bool rvp_protobuf_close(struct rvp_protobuf *out);

/* A struct with only `stream` set is open too, and writes plainly. This passes on what it holds. */
void rvp_protobuf_flush(struct rvp_protobuf *out);

/* A field; left out if it is 0. */
void rvp_protobuf_integer(struct rvp_protobuf *out, unsigned field, uint64_t value);
void rvp_protobuf_string(struct rvp_protobuf *out, unsigned field, const char *text);

/* These enclose the fields of a message. */
void rvp_protobuf_begin(struct rvp_protobuf *out, unsigned field);
void rvp_protobuf_end(struct rvp_protobuf *out);

/* The rest is for fields that come in millions, and so are encoded in place. Their numbers are
 * below 16. */

/* Room for a whole field outside any message, to be filled at once. NULL without memory. */
unsigned char *rvp_protobuf_add_field(struct rvp_protobuf *out, size_t size);

static inline size_t rvp_protobuf_varint_size(uint64_t value) {
  size_t length = 1;
  while (value >>= 7) length++;
  return length;
}

/* Of a message or packed list with so many bytes of content. */
static inline size_t rvp_protobuf_field_size(size_t content) {
  return 1 + rvp_protobuf_varint_size(content) + content;
}

/* Both return how many bytes they wrote. */
static inline size_t rvp_protobuf_varint(unsigned char *bytes, uint64_t value) {
  size_t length = 0;
  for (; value > 0x7f; value >>= 7) bytes[length++] = (unsigned char)(value | 0x80);
  bytes[length] = (unsigned char)value;
  return length + 1;
}

static inline size_t rvp_protobuf_heading(unsigned char *bytes, unsigned field, size_t content) {
  *bytes = (unsigned char)(field << 3 | RVP_PROTOBUF_LENGTH_DELIMITED);
  return 1 + rvp_protobuf_varint(bytes + 1, content);
}
