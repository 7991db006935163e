/* Lines that stay below a terminal's output and are redrawn in place. The cursor stays where the
 * output left it, even in the middle of a line. Both functions are for a stderr with a cursor. */
#pragma once

/* Each line of `text` ends with a newline. What does not fit the terminal is cut off. */
void rvp_footer_draw(const char *text);

void rvp_footer_erase(void);
