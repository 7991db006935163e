#include "export/html_packed.h"

#include <stdlib.h>
#include <string.h>

#include "export/protobuf.h"
#include "profile/lookup.h"

enum { BATCH = 3 << 13, LONGEST_RUN = 10 * (2 + RVP_MAX_METRICS) };

static const char contexts_start[] = "\n\"contexts\":[";

struct packer {
  const struct rvp_profile *profile;
  FILE *page;
  z_stream zlib;
  enum { BEFORE_CONTEXTS, IN_CONTEXTS, IN_SAMPLES, AFTER_CONTEXTS } place;
  size_t matched;         /* Of contexts_start. */
  uint32_t contexts_left; /* Whose samples have not ended yet. */
  size_t plain_size;
  unsigned char plain[BATCH], deflated[BATCH];
};

bool rvp_is_worth_packing(const struct rvp_profile *profile) {
  /* Roughly the bytes of each in profile.json. */
  enum { FUNCTION = 1200, LOCATION = 45, CONTEXT = 25, SAMPLE = 10, LEAST_BYTES = 4 << 20 };
  return (uint64_t)profile->function_count * FUNCTION +
             (uint64_t)profile->location_count * LOCATION +
             (uint64_t)profile->context_count * CONTEXT +
             (uint64_t)profile->sample_count * SAMPLE >=
         LEAST_BYTES;
}

/* Only the last of a stream is not a whole batch, so only it is padded. */
static void write_deflated(struct packer *packer) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  size_t size = BATCH - packer->zlib.avail_out, padding = (3 - size % 3) % 3;
  char text[BATCH / 3 * 4], *at = text;
  memset(packer->deflated + size, 0, padding);
  for (const unsigned char *bytes = packer->deflated; bytes < packer->deflated + size; bytes += 3) {
    uint32_t bits = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
    for (int shift = 18; shift >= 0; shift -= 6) *at++ = digits[bits >> shift & 63];
  }
  memset(at - padding, '=', padding);
  (void)fwrite(text, 1, (size_t)(at - text), packer->page);
  packer->zlib.next_out = packer->deflated;
  packer->zlib.avail_out = BATCH;
}

static void pass_on(struct packer *packer, int flush) {
  packer->zlib.next_in = packer->plain;
  packer->zlib.avail_in = (uInt)packer->plain_size;
  packer->plain_size = 0;
  for (;;) {
    (void)deflate(&packer->zlib, flush); /* With a sound stream it cannot fail. */
    if (packer->zlib.avail_out) break;
    write_deflated(packer);
  }
  if (flush == Z_FINISH) write_deflated(packer);
}

static void add(struct packer *packer, const void *bytes, size_t size) {
  for (size_t done = 0, step; done < size; done += step) {
    step = size - done < BATCH - packer->plain_size ? size - done : BATCH - packer->plain_size;
    memcpy(packer->plain + packer->plain_size, (const char *)bytes + done, step);
    packer->plain_size += step;
    if (packer->plain_size == BATCH) pass_on(packer, Z_NO_FLUSH);
  }
}

/* Returns how far the text belongs to the present place. A line feed is never inside a string. */
static const char *seek_contexts(struct packer *packer, const char *text, const char *end) {
  while (text < end && contexts_start[packer->matched]) {
    if (!packer->matched) text = memchr(text, '\n', (size_t)(end - text));
    if (!text) return end;
    if (*text == contexts_start[packer->matched]) {
      packer->matched++;
      text++;
    } else {
      packer->matched = 0;
    }
  }
  if (!contexts_start[packer->matched])
    packer->place = packer->contexts_left ? IN_CONTEXTS : AFTER_CONTEXTS;
  return text;
}

/* Samples are the only strings among the contexts. */
static ssize_t write_json(void *cookie, const char *text, size_t size) {
  struct packer *packer = cookie;
  for (const char *end = text + size, *next; text < end; text = next) {
    if (packer->place == BEFORE_CONTEXTS || packer->place == AFTER_CONTEXTS) {
      next = packer->place == BEFORE_CONTEXTS ? seek_contexts(packer, text, end) : end;
      add(packer, text, (size_t)(next - text));
      continue;
    }
    const char *quote = memchr(text, '"', (size_t)(end - text));
    next = quote ? quote + 1 : end;
    if (packer->place == IN_CONTEXTS) {
      add(packer, text, (size_t)(next - text));
      if (quote) packer->place = IN_SAMPLES;
    } else if (quote) {
      add(packer, quote, 1);
      packer->place = --packer->contexts_left ? IN_CONTEXTS : AFTER_CONTEXTS;
    }
  }
  return (ssize_t)size;
}

static int64_t location_of(const struct rvp_profile *profile, uint32_t sample) {
  uint32_t location = profile->sample_locations[sample];
  return location == RVP_NONE ? -1 : (int64_t)location;
}

static bool continues_run(const struct rvp_profile *profile, uint32_t sample) {
  return location_of(profile, sample) == location_of(profile, sample - 1) + 1 &&
         rvp_costs_equal(rvp_sample_cost(profile, sample), rvp_sample_cost(profile, sample - 1),
                         profile->metric_count);
}

static void add_samples(struct packer *packer, const struct rvp_context *context) {
  const struct rvp_profile *profile = packer->profile;
  uint32_t end = context->first_sample + context->sample_count;
  int64_t expected = 0;
  for (uint32_t first = context->first_sample, length; first < end; first += length) {
    for (length = 1; first + length < end && continues_run(profile, first + length);) length++;
    int64_t distance = location_of(profile, first) - expected;
    expected += distance + length;
    unsigned char run[LONGEST_RUN], *at = run;
    at += rvp_protobuf_varint(at, length);
    at += rvp_protobuf_varint(at, (uint64_t)(distance < 0 ? -2 * distance - 1 : 2 * distance));
    for (uint32_t metric = 0; metric < profile->metric_count; metric++)
      if (rvp_has_metric(profile, metric))
        at += rvp_protobuf_varint(at, rvp_sample_cost(profile, first)[metric]);
    add(packer, run, (size_t)(at - run));
  }
  add(packer, "", 1);
}

static int finish(void *cookie) {
  struct packer *packer = cookie;
  pass_on(packer, Z_FINISH);
  (void)fputc(' ', packer->page);
  (void)deflateReset(&packer->zlib);
  for (uint32_t i = 0; i < packer->profile->context_count; i++)
    add_samples(packer, &packer->profile->contexts[i]);
  pass_on(packer, Z_FINISH);
  (void)deflateEnd(&packer->zlib);
  free(packer);
  return 0;
}

FILE *rvp_open_packed(const struct rvp_profile *profile, FILE *page) {
  struct packer *packer = calloc(1, sizeof *packer);
  if (!packer) return NULL;
  packer->profile = profile;
  packer->page = page;
  packer->contexts_left = profile->context_count;
  packer->zlib.next_out = packer->deflated;
  packer->zlib.avail_out = BATCH;
  FILE *stream =
      deflateInit(&packer->zlib, Z_BEST_SPEED) == Z_OK
          ? fopencookie(packer, "w", (cookie_io_functions_t){.write = write_json, .close = finish})
          : NULL;
  if (stream) return stream;
  (void)deflateEnd(&packer->zlib);
  free(packer);
  return NULL;
}
