#include "support/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct rvp_terminal_size rvp_terminal_size(FILE *stream) {
  struct winsize size;
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) return (struct rvp_terminal_size){0};
  return (struct rvp_terminal_size){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}

bool rvp_terminal_has_cursor(FILE *stream) {
  const char *kind = getenv("TERM");
  return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

bool rvp_terminal_has_colour(FILE *stream) {
  const char *forbidden = getenv("NO_COLOR");
  return rvp_terminal_has_cursor(stream) && !(forbidden && *forbidden);
}
