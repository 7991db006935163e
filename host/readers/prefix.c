#include "readers/prefix.h"

/* Even a program that stores to a UART in every instruction does not keep it up for so long. */
enum { STAMPED_RUN = 16 };

void rvp_prefixes_flush(struct rvp_prefixes *prefixes, const struct rvp_sink *sink) {
  if (!prefixes->held_length) return;
  sink->text(sink->context,
             (struct rvp_text){prefixes->held, prefixes->held + prefixes->held_length});
  prefixes->held_length = 0;
}

/* Takes a number with its padding. */
static bool take_number(struct rvp_text *text) {
  struct rvp_text rest = *text;
  uint64_t unused;
  rvp_take_blanks(&rest);
  if (!rvp_take_decimal(&rest, &unused)) return false;
  *text = rest;
  return true;
}

static bool take_same_byte(struct rvp_text *a, struct rvp_text *b) {
  if (a->at == a->end || b->at == b->end || *a->at != *b->at) return false;
  a->at++;
  b->at++;
  return true;
}

/* What follows the part of `prefix` that reads like `stamp` with other numbers. */
static struct rvp_text after_stamp(struct rvp_text prefix, struct rvp_text stamp) {
  while (stamp.at < stamp.end) {
    bool alike = take_number(&stamp) ? take_number(&prefix) : take_same_byte(&stamp, &prefix);
    if (!alike) return (struct rvp_text){prefix.end, prefix.end};
  }
  return prefix;
}

static void hold(struct rvp_prefixes *prefixes, struct rvp_text prefix,
                 const struct rvp_sink *sink) {
  size_t length = rvp_text_length(prefix);
  if (length > sizeof prefixes->held - prefixes->held_length) {
    rvp_prefixes_flush(prefixes, sink);
    sink->text(sink->context, prefix);
  } else {
    memcpy(prefixes->held + prefixes->held_length, prefix.at, length);
    prefixes->held_length += length;
  }
}

void rvp_prefixes_add(struct rvp_prefixes *prefixes, struct rvp_text prefix,
                      const struct rvp_sink *sink) {
  size_t length = rvp_text_length(prefix);
  if (!length) {
    rvp_prefixes_flush(prefixes, sink);
    prefixes->run = 0;
    return;
  }
  if (prefixes->run < STAMPED_RUN) {
    hold(prefixes, prefix, sink);
    if (++prefixes->run == STAMPED_RUN) prefixes->held_length = 0;
  } else if (prefixes->stamp_length) {
    struct rvp_text stamp = {prefixes->stamp, prefixes->stamp + prefixes->stamp_length};
    struct rvp_text output = after_stamp(prefix, stamp);
    if (output.at < output.end) sink->text(sink->context, output);
    length -= rvp_text_length(output);
  }
  prefixes->stamp_length = length <= sizeof prefixes->stamp ? length : 0;
  memcpy(prefixes->stamp, prefix.at, prefixes->stamp_length);
}
