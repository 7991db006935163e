/* Finds the format that an unread input is most like. */
#pragma once
#include "readers/reader.h"

/* Appends that format to the message, with the flag to try. `tried` is the format in which the
 * lines gave nothing. It and `image` may be NULL. */
void rvp_name_nearest(struct rvp_error *message, struct rvp_text lines,
                      const struct rvp_trace_format *tried, const struct rvp_image *image);
