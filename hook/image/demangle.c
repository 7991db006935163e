#include "image/demangle.h"

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Substitutions let a short symbol spell a name of any length. Past this, it stays mangled. */
enum { LONGEST_NAME = 16384 };

struct spelling {
  char text[LONGEST_NAME];
  size_t length; /* May exceed the text. */
};

static void append(const char *piece, size_t length, void *opaque) {
  struct spelling *spelling = opaque;
  if (length && spelling->length + length <= LONGEST_NAME)
    memcpy(spelling->text + spelling->length, piece, length);
  spelling->length += length;
}

/* Only libiberty's callback forms are used, since the others exit when memory runs out. */
static char *demangle(const char *symbol, int options) {
  struct spelling spelling;
  spelling.length = 0;
  /* Rust's older symbols are valid C++ too, so Rust goes first. */
  bool known = rust_demangle_callback(symbol, options, append, &spelling);
  if (!known) {
    spelling.length = 0;
    known = cplus_demangle_v3_callback(symbol, options, append, &spelling);
  }
  if (!known || !spelling.length || spelling.length > LONGEST_NAME) return strdup(symbol);
  return strndup(spelling.text, spelling.length);
}

char *rvp_demangle(const char *symbol) { return demangle(symbol, DMGL_PARAMS | DMGL_ANSI); }

char *rvp_demangle_bare(const char *symbol) { return demangle(symbol, DMGL_NO_OPTS); }
