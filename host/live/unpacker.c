#include "live/unpacker.h"

#define ZLIB_CONST
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#include "support/array.h"

static const char no_memory[] = "out of memory";

struct rvp_unpacker {
  const struct rvp_packing *packing;
  bool is_in_frame;
  z_stream gzip;
  ZSTD_DCtx *zstd;
  lzma_stream xz;
  size_t length;
  char text[1 << 17]; /* Within a core's second-level cache. */
};

/* Both steps return NULL or what is wrong. */
struct rvp_packing {
  const char *name;
  const char *(*begin_frame)(struct rvp_unpacker *unpacker);
  /* Fills `text`, sets `length`, and clears `is_in_frame` at the frame's end. */
  const char *(*unpack)(struct rvp_unpacker *unpacker, struct rvp_text *packed);
};

static const char *begin_gzip(struct rvp_unpacker *unpacker) {
  enum { GZIP_WRAPPER = 16 };
  z_stream *stream = &unpacker->gzip;
  int status =
      stream->state ? inflateReset(stream) : inflateInit2(stream, GZIP_WRAPPER + MAX_WBITS);
  return status == Z_OK ? NULL : no_memory;
}

static const char *unpack_gzip(struct rvp_unpacker *unpacker, struct rvp_text *packed) {
  z_stream *stream = &unpacker->gzip;
  stream->next_in = (const Bytef *)packed->at;
  stream->avail_in = (uInt)rvp_text_length(*packed);
  stream->next_out = (Bytef *)unpacker->text;
  stream->avail_out = sizeof unpacker->text;
  int status = inflate(stream, Z_NO_FLUSH);
  packed->at = (const char *)stream->next_in;
  unpacker->length = sizeof unpacker->text - stream->avail_out;
  unpacker->is_in_frame = status != Z_STREAM_END;
  if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR) return NULL;
  return stream->msg ? stream->msg : zError(status);
}

static const char *begin_zstd(struct rvp_unpacker *unpacker) {
  if (unpacker->zstd) return NULL;
  unpacker->zstd = ZSTD_createDCtx();
  if (!unpacker->zstd) return no_memory;
  /* Without this, files from `zstd --long` are refused. */
  (void)ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  return NULL;
}

static const char *unpack_zstd(struct rvp_unpacker *unpacker, struct rvp_text *packed) {
  ZSTD_inBuffer in = {packed->at, rvp_text_length(*packed), 0};
  ZSTD_outBuffer out = {unpacker->text, sizeof unpacker->text, 0};
  size_t wanted = ZSTD_decompressStream(unpacker->zstd, &out, &in);
  packed->at += in.pos;
  unpacker->length = out.pos;
  unpacker->is_in_frame = wanted;
  return ZSTD_isError(wanted) ? ZSTD_getErrorName(wanted) : NULL;
}

static const char *begin_xz(struct rvp_unpacker *unpacker) {
  return lzma_stream_decoder(&unpacker->xz, UINT64_MAX, 0) == LZMA_OK ? NULL : no_memory;
}

static const char *unpack_xz(struct rvp_unpacker *unpacker, struct rvp_text *packed) {
  lzma_stream *stream = &unpacker->xz;
  stream->next_in = (const uint8_t *)packed->at;
  stream->avail_in = rvp_text_length(*packed);
  stream->next_out = (uint8_t *)unpacker->text;
  stream->avail_out = sizeof unpacker->text;
  lzma_ret status = lzma_code(stream, LZMA_RUN);
  packed->at = (const char *)stream->next_in;
  unpacker->length = sizeof unpacker->text - stream->avail_out;
  unpacker->is_in_frame = status != LZMA_STREAM_END;
  if (status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR) return NULL;
  if (status == LZMA_MEM_ERROR) return no_memory;
  return status == LZMA_OPTIONS_ERROR ? "liblzma lacks its filter" : "the data is corrupt";
}

static const struct rvp_packing gzip = {"gzip", begin_gzip, unpack_gzip},
                                zstd = {"zstd", begin_zstd, unpack_zstd},
                                xz = {"xz", begin_xz, unpack_xz};

const struct rvp_packing *rvp_packing_of(struct rvp_text start, bool *undecided) {
  static const struct {
    const struct rvp_packing *packing;
    size_t length;
    char bytes[RVP_PACKING_SIGNATURE + 1];
  } signatures[] = {
      {&gzip, 3, "\x1f\x8b\x08"},
      {&zstd, 4, "\x28\xb5\x2f\xfd"},
      {&zstd, 4, "\x50\x2a\x4d\x18"}, /* The skippable frame that pzstd starts with. */
      {&xz, 6, "\3757zXZ\0"}};
  *undecided = false;
  for (size_t i = 0; i < RVP_LENGTH(signatures); i++) {
    bool is_whole = rvp_text_length(start) >= signatures[i].length;
    size_t length = is_whole ? signatures[i].length : rvp_text_length(start);
    if (memcmp(start.at, signatures[i].bytes, length) != 0) continue;
    if (is_whole) return signatures[i].packing;
    *undecided = true;
  }
  return NULL;
}

const char *rvp_packing_name(const struct rvp_packing *packing) { return packing->name; }

struct rvp_unpacker *rvp_unpacker_new(const struct rvp_packing *packing) {
  struct rvp_unpacker *unpacker = calloc(1, sizeof *unpacker);
  if (unpacker) unpacker->packing = packing;
  return unpacker;
}

/* Each library accepts a stream that is still zeroed. */
void rvp_unpacker_free(struct rvp_unpacker *unpacker) {
  if (!unpacker) return;
  (void)inflateEnd(&unpacker->gzip);
  (void)ZSTD_freeDCtx(unpacker->zstd);
  lzma_end(&unpacker->xz);
  free(unpacker);
}

const char *rvp_unpack(struct rvp_unpacker *unpacker, struct rvp_text *packed,
                       struct rvp_text *text) {
  *text = (struct rvp_text){unpacker->text, unpacker->text};
  if (!unpacker->is_in_frame) {
    while (packed->at < packed->end && !*packed->at) packed->at++;
    if (packed->at == packed->end) return NULL;
    const char *problem = unpacker->packing->begin_frame(unpacker);
    if (problem) return problem;
  }
  const char *problem = unpacker->packing->unpack(unpacker, packed);
  text->end += unpacker->length;
  return problem;
}

bool rvp_unpacker_is_in_frame(const struct rvp_unpacker *unpacker) { return unpacker->is_in_frame; }
