/* Unpacks gzip, zstd and xz from pieces of any size. The libraries' own file readers would block
 * until their buffers are full, and keep signals and snapshots waiting. */
#pragma once
#include "readers/scan.h"

/* The longest signature that rvp_packing_of looks at. */
enum { RVP_PACKING_SIGNATURE = 6 };

struct rvp_packing;
struct rvp_unpacker;

/* How a file that starts so is packed, or NULL. `undecided` says that more bytes might tell. */
const struct rvp_packing *rvp_packing_of(struct rvp_text start, bool *undecided);

/* "gzip", "zstd" or "xz". */
const char *rvp_packing_name(const struct rvp_packing *packing);

/* NULL without memory. */
struct rvp_unpacker *rvp_unpacker_new(const struct rvp_packing *packing);
void rvp_unpacker_free(struct rvp_unpacker *unpacker);

/* Takes bytes off the front of `packed`, and points `text` at what they gave, which lasts until the
 * next call. Call it until both are empty. Frames may follow each other, with zeros after each.
 * Returns NULL, or a static text that says what is wrong; `text` is valid either way. */
const char *rvp_unpack(struct rvp_unpacker *unpacker, struct rvp_text *packed,
                       struct rvp_text *text);

/* If the input ended now, it would be cut short. */
bool rvp_unpacker_is_in_frame(const struct rvp_unpacker *unpacker);
