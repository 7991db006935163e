/* Source positions and inlining, from DWARF. These allocate: use them only to write a profile.
 * Strings last as long as the image, or until a call fails. Missing or damaged DWARF is no failure;
 * lack of memory is. */
#pragma once
#include "image/image.h"

enum rvp_origin { RVP_ORIGIN_USER, RVP_ORIGIN_LIBRARY, RVP_ORIGIN_RUNTIME };

struct rvp_declaration {
  const char *symbol;         /* The linkage name if there is one, else the plain name. */
  const char *const *aliases; /* The other symbols at its address. */
  uint32_t alias_count;
  const char *file;       /* "" if unknown. Without DWARF, a static function has its FILE symbol. */
  uint32_t line;          /* 0 if unknown. */
  enum rvp_origin origin; /* Unset if inlined, since it takes long to tell; see origin.h. */
};

struct rvp_source_frame {
  struct rvp_declaration inlined; /* The function inlined here; unset in the first frame. */
  const char *file;               /* Where this frame stands: the line of the instruction in the */
  uint32_t line;                  /* last frame, and of the inlined call in the others. */
};

bool rvp_source_declaration(struct rvp_image *image, uint32_t symbol,
                            struct rvp_declaration *declaration);

/* What could not be read of an ELF's names and lines. The last three cover the lookups so far. */
struct rvp_source_gaps {
  bool is_stripped;               /* Neither it nor a debug file has a full symbol table. */
  const char *missing_debug_file; /* The name in its .gnu_debuglink, if that was not read. */
  bool has_stale_debug_file;      /* The only one that was found is of another build. */
  bool has_guessed_size;          /* It is stripped, and some function has no size. */
  bool is_damaged;                /* A compressed section could not be unpacked. */
  bool is_split;                  /* All but the lines of some function is in a .dwo file. */
};

struct rvp_source_gaps rvp_source_gaps(const struct rvp_image *image, uint32_t file);

/* The frames at a run-time address: the out-of-line function first, then what is inlined into it.
 * There is at least one. They last until the next call. */
bool rvp_source_frames(struct rvp_image *image, uint64_t pc, const struct rvp_source_frame **frames,
                       uint32_t *count);

/* For the files of this folder: calls `read` once an ELF's units are indexed. If libdw runs out of
 * memory it leaves `read` by longjmp, so whatever that allocates must belong to `context`. */
struct rvp_module;
typedef bool rvp_units_reader(struct rvp_module *module, void *context);
bool rvp_source_with_units(struct rvp_image *image, uint32_t file, rvp_units_reader *read,
                           void *context);

/* Frees what has been read, and with it the strings that were given out. */
void rvp_source_forget(struct rvp_image *image);
