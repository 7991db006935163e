#include "session/footer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/terminal.h"

#define ERASE_BELOW "\033[J"
#define DOWN_OR_SCROLL "\033D"
#define UP "\033M"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"

static bool is_drawn;

static bool is_in_background(void) {
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

/* No character is wider on screen than in bytes. */
static int length_that_fits(const char *line, size_t length, unsigned columns) {
  if (length < columns) return (int)length;
  length = columns - 1;
  while (length && (line[length] & 0xc0) == 0x80) length--;
  return (int)length;
}

static void compose(FILE *stream, const char *text, struct rvp_terminal_size size) {
  unsigned count = 0;
  for (const char *at = text; *at && count + 1 < size.rows; at++) count += *at == '\n';
  (void)fputs(ERASE_BELOW, stream);
  for (unsigned i = 0; i < count; i++) (void)fputs(DOWN_OR_SCROLL, stream);
  for (unsigned i = 0; i < count; i++) (void)fputs(UP, stream);
  (void)fputs(SAVE_CURSOR, stream);
  for (unsigned i = 0; i < count; i++) {
    size_t length = strcspn(text, "\n");
    (void)fprintf(stream, "\r" DOWN_OR_SCROLL "%.*s", length_that_fits(text, length, size.columns),
                  text);
    text += length + 1;
  }
  (void)fputs(RESTORE_CURSOR, stream);
}

void rvp_footer_draw(const char *text) {
  if (is_in_background()) return;
  /* One write, so that nothing flickers or lands between the control codes. */
  char *codes = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&codes, &length);
  if (!stream) return;
  compose(stream, text, rvp_terminal_size(stderr));
  bool whole = !ferror(stream);
  if (fclose(stream) == 0 && whole && codes) is_drawn = fwrite(codes, 1, length, stderr) > 0;
  free(codes);
}

void rvp_footer_erase(void) {
  if (is_drawn) (void)fputs(ERASE_BELOW, stderr);
  is_drawn = false;
}
