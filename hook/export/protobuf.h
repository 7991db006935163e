/* A gzipped stream of protocol buffer fields, of which only the current one is held in memory. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

/* Messages nest at most this deep. */
enum { RVP_PROTOBUF_DEPTH = 2 };
enum { RVP_LONGEST_VARINT = 10 };

struct rvp_protobuf {
  FILE *stream;
  z_stream zlib;
  unsigned char *bytes; /* Not yet compressed. */
  size_t used, capacity;
  size_t starts[RVP_PROTOBUF_DEPTH];
  unsigned depth;
  bool out_of_memory;
};

/* Always close it. Closing is false if memory ran out at any step. */
void rvp_protobuf_open(struct rvp_protobuf *out, FILE *stream);
bool rvp_protobuf_close(struct rvp_protobuf *out);

/* A field; left out if it is 0. */
void rvp_protobuf_integer(struct rvp_protobuf *out, unsigned field, uint64_t value);
void rvp_protobuf_string(struct rvp_protobuf *out, unsigned field, const char *text);

/* These enclose the fields of a message, or the elements of a packed list. */
void rvp_protobuf_begin(struct rvp_protobuf *out, unsigned field);
void rvp_protobuf_end(struct rvp_protobuf *out);

void rvp_protobuf_element(struct rvp_protobuf *out, uint64_t value);

/* For elements that many lists share: encodes one, giving its length, and adds encoded ones. */
size_t rvp_protobuf_varint(unsigned char *bytes, uint64_t value);
void rvp_protobuf_bytes(struct rvp_protobuf *out, const void *bytes, size_t size);
