/* --history=all: a thread that reads the ring as the run goes, and appends to profile.pftrace. The
 * counting waits for it rather than lose an event. */
#pragma once
#include "profile/profile.h"
#include "track/state.h"

/* Perfetto takes about 1 GB of a browser's memory for so many. */
enum { RVP_MOST_STREAMED_SLICES = 5000000 };

/* The tracker must outlive it. The file is made with the first event. NULL on failure. */
struct rvp_stream *rvp_stream_start(struct rvp_tracker *tracker, const char *folder,
                                    struct rvp_error *error);

/* Returns once the file is up to date, and warns if it ends early. False without memory. */
bool rvp_stream_settle(struct rvp_stream *stream, struct rvp_profile *profile);

/* It may be NULL. */
void rvp_stream_free(struct rvp_stream *stream);
