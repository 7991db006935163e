/* Perfetto's tracks, and the slices on them, as a run of packets that is only appended to.
 *
 * Each track is a sequence of its own, with its own clock and names, so an event names no track and
 * takes about 11 bytes. */
#pragma once
#include "export/protobuf.h"
#include "support/map.h"

/* Set `out.stream` and the next two, and zero the rest. Every name must outlive it, and equal names
 * should be one pointer. Once memory has run out, which `out` records, nothing more is written. */
struct rvp_tracks {
  struct rvp_protobuf out;
  uint64_t clock_hz;     /* If 0, a nanosecond stands for one unit of time. */
  uint64_t min_duration; /* Shorter slices are left out. */
  uint64_t slice_count;  /* Those written. */
  struct rvp_track *items;
  uint32_t count;
  struct rvp_map name_ids;
};

/* Its index, or RVP_NONE without memory. A track appears in the file with its first slice. */
uint32_t rvp_track_add(struct rvp_tracks *tracks, const char *name);
void rvp_track_rename(struct rvp_tracks *tracks, uint32_t index, const char *name);

void rvp_track_begin(struct rvp_tracks *tracks, uint32_t index, const char *name, uint64_t moment);

/* Ends the innermost slice. One that took no time is left out, unless it `may_be_empty`. */
void rvp_track_end(struct rvp_tracks *tracks, uint32_t index, uint64_t moment, bool may_be_empty);

uint32_t rvp_track_depth(const struct rvp_tracks *tracks, uint32_t index);
const char *rvp_track_slice_name(const struct rvp_tracks *tracks, uint32_t index, uint32_t depth);

/* A slice is written only once it is known to be long enough. This writes all that are by now. */
void rvp_tracks_flush(struct rvp_tracks *tracks, uint64_t moment);

/* Writes an end for each open slice, but leaves it open. To go on, cut those bytes off the file. */
void rvp_tracks_write_ends(struct rvp_tracks *tracks, uint64_t moment);

/* False if memory ran out at any step. */
bool rvp_tracks_close(struct rvp_tracks *tracks);
