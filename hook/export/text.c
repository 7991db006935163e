#include "export/text.h"

#include <string.h>

void rvp_write_csv_text(FILE *stream, const char *text) {
  const char *first = text + strspn(text, " ");
  bool formula = *first && strchr("=+-@", *first);
  /* Some spreadsheets split at semicolons too. */
  bool quoted = strpbrk(text, "\",;") || first != text;
  if (quoted) (void)fputc('"', stream);
  if (formula) (void)fputc('\'', stream);
  for (; *text; text++) {
    if (*text == '"') (void)fputc('"', stream);
    (void)fputc(*text, stream);
  }
  if (quoted) (void)fputc('"', stream);
}

void rvp_write_csv_value(FILE *stream, struct rvp_value value) {
  if (!value.known) return;
  if (value.type == RVP_TEXT)
    rvp_write_csv_text(stream, value.text);
  else
    (void)fputs(rvp_format_value(value).text, stream);
}

void rvp_write_html_text(FILE *stream, const char *text) {
  for (; *text; text++) {
    switch (*text) {
    case '&': (void)fputs("&amp;", stream); break;
    case '<': (void)fputs("&lt;", stream); break;
    case '>': (void)fputs("&gt;", stream); break;
    case '"': (void)fputs("&quot;", stream); break;
    case '\'': (void)fputs("&#39;", stream); break;
    default: (void)fputc(*text, stream);
    }
  }
}
