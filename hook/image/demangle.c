#include "image/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Substitutions let a short symbol spell a name of any length. Past this, it stays mangled. */
enum { LONGEST_NAME = 16384 };

struct spelling {
  char text[LONGEST_NAME];
  size_t length;
  jmp_buf too_long;
};

/* The demanglers cannot be told to stop. For ASCII names they hold nothing but their stack. */
static void append(const char *piece, size_t length, void *opaque) {
  struct spelling *spelling = opaque;
  if (length > LONGEST_NAME - spelling->length) longjmp(spelling->too_long, 1);
  if (length) memcpy(spelling->text + spelling->length, piece, length);
  spelling->length += length;
}

/* Only libiberty's callback forms are used, since the others exit when memory runs out. */
static bool spell(const char *symbol, int options, struct spelling *spelling) {
  if (setjmp(spelling->too_long)) return false;
  /* Rust's older symbols are valid C++ too, so Rust goes first. */
  spelling->length = 0;
  if (rust_demangle_callback(symbol, options, append, spelling)) return true;
  spelling->length = 0;
  return cplus_demangle_v3_callback(symbol, options, append, spelling);
}

static char *demangle(const char *symbol, int options) {
  struct spelling spelling;
  bool is_mangled = spell(symbol, options, &spelling) && spelling.length;
  return is_mangled ? strndup(spelling.text, spelling.length) : strdup(symbol);
}

char *rvp_demangle(const char *symbol) { return demangle(symbol, DMGL_PARAMS | DMGL_ANSI); }

char *rvp_demangle_bare(const char *symbol) { return demangle(symbol, DMGL_NO_OPTS); }
