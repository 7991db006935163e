#include "export/tracks.h"

#include <stdlib.h>

/* The numbers of perfetto_trace.proto. */
enum { TRACE_PACKET = 1 };
enum {
  PACKET_CLOCKS = 6,
  PACKET_TIME = 8,
  PACKET_SEQUENCE = 10,
  PACKET_EVENT = 11,
  PACKET_INTERNED = 12,
  PACKET_FLAGS = 13,
  PACKET_DEFAULTS = 59,
  PACKET_TRACK = 60
};
enum { TRACK_UUID = 1, TRACK_NAME = 2 };
enum { EVENT_TYPE = 9, EVENT_NAME_ID = 10, EVENT_TRACK = 11 };
enum { INTERNED_NAME = 2, NAME_ID = 1, NAME_TEXT = 2 };
enum { DEFAULTS_EVENT = 11, DEFAULTS_CLOCK = 58 };
enum { CLOCKS_CLOCK = 1, CLOCK_ID = 1, CLOCK_IS_INCREMENTAL = 3, CLOCK_NS_PER_TICK = 4 };
enum { SLICE_BEGIN = 1, SLICE_END = 2, STARTS_SEQUENCE = 1, BOOT_CLOCK = 6, OWN_CLOCK = 64 };

/* Perfetto loses count of slices that nest deeper. */
enum { MOST_NESTED = 511, NS_PER_SECOND = 1000000000 };

struct rvp_track {
  const char *name;
  struct slice {
    const char *name;
    uint64_t start;
  } *open;
  uint32_t depth, written; /* The outermost `written` open slices have begun in the file. */
  uint32_t name_count;     /* 0 until the track is in the file. */
  uint64_t ticks;          /* Of its latest event there. */
};

/* Of both its track and its sequence. Sequence 1 is that of Perfetto's own service. */
static uint32_t id_of(uint32_t index) { return index + 2; }

/* Perfetto scales ticks by a whole number, which keeps the steps between events small. */
static uint64_t ns_per_tick(const struct rvp_tracks *tracks) {
  return tracks->clock_hz && NS_PER_SECOND % tracks->clock_hz == 0
             ? NS_PER_SECOND / tracks->clock_hz
             : 0;
}

static uint64_t ticks_at(const struct rvp_tracks *tracks, uint64_t moment) {
  if (!tracks->clock_hz || ns_per_tick(tracks)) return moment;
  return (uint64_t)((long double)moment * (long double)NS_PER_SECOND /
                        (long double)tracks->clock_hz +
                    0.5L);
}

static void describe(struct rvp_tracks *tracks, uint32_t index) {
  struct rvp_protobuf *out = &tracks->out;
  rvp_protobuf_begin(out, TRACE_PACKET);
  rvp_protobuf_begin(out, PACKET_TRACK);
  rvp_protobuf_integer(out, TRACK_UUID, id_of(index));
  rvp_protobuf_string(out, TRACK_NAME, tracks->items[index].name);
  rvp_protobuf_end(out);
  rvp_protobuf_end(out);
}

static void start_sequence(struct rvp_tracks *tracks, uint32_t index) {
  struct rvp_protobuf *out = &tracks->out;
  rvp_protobuf_begin(out, TRACE_PACKET);
  rvp_protobuf_integer(out, PACKET_SEQUENCE, id_of(index));
  rvp_protobuf_integer(out, PACKET_FLAGS, STARTS_SEQUENCE);
  rvp_protobuf_begin(out, PACKET_DEFAULTS);
  rvp_protobuf_integer(out, DEFAULTS_CLOCK, OWN_CLOCK);
  rvp_protobuf_begin(out, DEFAULTS_EVENT);
  rvp_protobuf_integer(out, EVENT_TRACK, id_of(index));
  rvp_protobuf_end(out);
  rvp_protobuf_end(out);
  rvp_protobuf_begin(out, PACKET_CLOCKS);
  rvp_protobuf_begin(out, CLOCKS_CLOCK);
  rvp_protobuf_integer(out, CLOCK_ID, OWN_CLOCK);
  rvp_protobuf_integer(out, CLOCK_IS_INCREMENTAL, true);
  rvp_protobuf_integer(out, CLOCK_NS_PER_TICK, ns_per_tick(tracks));
  rvp_protobuf_end(out);
  rvp_protobuf_begin(out, CLOCKS_CLOCK);
  rvp_protobuf_integer(out, CLOCK_ID, BOOT_CLOCK);
  rvp_protobuf_end(out);
  rvp_protobuf_end(out);
  rvp_protobuf_end(out);
}

/* Gives the name its number in this sequence, and writes that if it is new. */
static uint32_t intern(struct rvp_tracks *tracks, uint32_t index, const char *name) {
  struct rvp_protobuf *out = &tracks->out;
  uint32_t *id = rvp_map_slot(&tracks->name_ids, index, (uintptr_t)name);
  out->out_of_memory |= !id;
  if (!id || *id != RVP_NONE) return id ? *id : 0;
  *id = ++tracks->items[index].name_count;
  rvp_protobuf_begin(out, TRACE_PACKET);
  rvp_protobuf_integer(out, PACKET_SEQUENCE, id_of(index));
  rvp_protobuf_begin(out, PACKET_INTERNED);
  rvp_protobuf_begin(out, INTERNED_NAME);
  rvp_protobuf_integer(out, NAME_ID, *id);
  rvp_protobuf_string(out, NAME_TEXT, name);
  rvp_protobuf_end(out);
  rvp_protobuf_end(out);
  rvp_protobuf_end(out);
  return *id;
}

static size_t put_integer(unsigned char *at, unsigned field, uint64_t value) {
  *at = (unsigned char)(field << 3 | RVP_PROTOBUF_VARINT);
  return 1 + rvp_protobuf_varint(at + 1, value);
}

/* Begins a slice, or ends one if `name_id` is 0. `*ticks` is the track's clock. */
static void write_event(struct rvp_tracks *tracks, uint32_t index, uint64_t *ticks, uint64_t moment,
                        uint32_t name_id) {
  uint64_t now = ticks_at(tracks, moment), step = now > *ticks ? now - *ticks : 0;
  size_t event = 2 + (name_id ? 1 + rvp_protobuf_varint_size(name_id) : 0);
  size_t packet = 2 + rvp_protobuf_varint_size(step) + rvp_protobuf_varint_size(id_of(index)) +
                  rvp_protobuf_field_size(event);
  unsigned char *at = rvp_protobuf_add_field(&tracks->out, rvp_protobuf_field_size(packet));
  *ticks += step;
  if (!at) return;
  at += rvp_protobuf_heading(at, TRACE_PACKET, packet);
  at += put_integer(at, PACKET_TIME, step);
  at += put_integer(at, PACKET_SEQUENCE, id_of(index));
  at += rvp_protobuf_heading(at, PACKET_EVENT, event);
  at += put_integer(at, EVENT_TYPE, name_id ? SLICE_BEGIN : SLICE_END);
  if (name_id) (void)put_integer(at, EVENT_NAME_ID, name_id);
}

static void write_next_begin(struct rvp_tracks *tracks, uint32_t index) {
  struct rvp_track *track = &tracks->items[index];
  if (!track->name_count) {
    describe(tracks, index);
    start_sequence(tracks, index);
  }
  const struct slice *slice = &track->open[track->written++];
  write_event(tracks, index, &track->ticks, slice->start, intern(tracks, index, slice->name));
  tracks->slice_count++;
}

static bool lasts(const struct slice *slice, uint64_t moment, uint64_t duration) {
  return (moment > slice->start ? moment - slice->start : 0) >= duration;
}

uint32_t rvp_track_add(struct rvp_tracks *tracks, const char *name) {
  if (RVP_APPEND(tracks->items, tracks->count, &(struct rvp_track){.name = name}))
    return tracks->count - 1;
  tracks->out.out_of_memory = true;
  return RVP_NONE;
}

void rvp_track_rename(struct rvp_tracks *tracks, uint32_t index, const char *name) {
  struct rvp_track *track = &tracks->items[index];
  if (track->name == name) return;
  track->name = name;
  if (track->name_count) describe(tracks, index);
}

void rvp_track_begin(struct rvp_tracks *tracks, uint32_t index, const char *name, uint64_t moment) {
  struct rvp_track *track = &tracks->items[index];
  struct slice slice = {name, moment};
  tracks->out.out_of_memory |= !RVP_APPEND(track->open, track->depth, &slice);
}

void rvp_track_end(struct rvp_tracks *tracks, uint32_t index, uint64_t moment, bool may_be_empty) {
  struct rvp_track *track = &tracks->items[index];
  if (!track->depth) return;
  uint64_t least = tracks->min_duration ? tracks->min_duration : !may_be_empty;
  if (track->depth <= MOST_NESTED && lasts(&track->open[track->depth - 1], moment, least))
    while (track->written < track->depth) write_next_begin(tracks, index);
  if (track->written == track->depth--) {
    write_event(tracks, index, &track->ticks, moment, 0);
    track->written--;
  }
}

uint32_t rvp_track_depth(const struct rvp_tracks *tracks, uint32_t index) {
  return tracks->items[index].depth;
}

const char *rvp_track_slice_name(const struct rvp_tracks *tracks, uint32_t index, uint32_t depth) {
  return tracks->items[index].open[depth].name;
}

void rvp_tracks_flush(struct rvp_tracks *tracks, uint64_t moment) {
  for (uint32_t index = 0; index < tracks->count; index++) {
    const struct rvp_track *track = &tracks->items[index];
    while (track->written < track->depth && track->written < MOST_NESTED &&
           lasts(&track->open[track->written], moment, tracks->min_duration))
      write_next_begin(tracks, index);
  }
  rvp_protobuf_flush(&tracks->out);
}

void rvp_tracks_write_ends(struct rvp_tracks *tracks, uint64_t moment) {
  for (uint32_t index = 0; index < tracks->count; index++) {
    uint64_t ticks = tracks->items[index].ticks;
    for (uint32_t depth = tracks->items[index].written; depth > 0; depth--)
      write_event(tracks, index, &ticks, moment, 0);
  }
  rvp_protobuf_flush(&tracks->out);
}

bool rvp_tracks_close(struct rvp_tracks *tracks) {
  for (uint32_t index = 0; index < tracks->count; index++) free(tracks->items[index].open);
  free(tracks->items);
  rvp_map_free(&tracks->name_ids);
  return rvp_protobuf_close(&tracks->out);
}
