/* Standard output, for text that passes through. A reader that has gone costs only this text, and
 * one that stalls does not keep a signal from ending the run. */
#pragma once
#include <stddef.h>

void rvp_console_write(const char *bytes, size_t length);

/* Ends a line that the last text left open. */
void rvp_console_start_line(void);

/* Returns 0, or the errno that lost some text, now or before. A closed pipe is no error. */
int rvp_console_flush(void);
