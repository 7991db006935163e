/* Feeds the trace reader straight from the page cache. Copying a commit log out of it would take a
 * third of the reading thread's time. */
#pragma once
#include "readers/trace.h"

/* Feeds the next part of a regular file of `size` bytes, and moves the descriptor past it. Returns
 * its length, or 0 if the next bytes are left to read(). After -1 the file has shrunk or failed
 * under the reader, which is then fit only to be finished. */
long rvp_feed_mapped(int descriptor, uint64_t size, struct rvp_trace *trace);
