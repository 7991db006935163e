#include "support/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct rvp_terminal_size rvp_terminal_size(FILE *stream) {
  struct rvp_terminal_size size = {0};
  struct winsize window;
  if (ioctl(fileno(stream), TIOCGWINSZ, &window) == 0)
    size = (struct rvp_terminal_size){window.ws_col ? window.ws_col : 80,
                                      window.ws_row ? window.ws_row : 24};
  const char *columns = getenv("COLUMNS");
  long wanted = columns ? strtol(columns, NULL, 10) : 0;
  if (wanted > 0 && wanted < size.columns) size.columns = (unsigned)wanted;
  return size;
}

bool rvp_terminal_has_cursor(FILE *stream) {
  const char *kind = getenv("TERM");
  return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

bool rvp_terminal_has_colour(FILE *stream) {
  const char *forbidden = getenv("NO_COLOR");
  return rvp_terminal_has_cursor(stream) && !(forbidden && *forbidden);
}
