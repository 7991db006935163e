/* The columns of a plain trace: their names, and how a line divides into them. */
#pragma once
#include "readers/reader.h"

enum rvp_trace_column {
  RVP_COLUMN_CYCLE,
  RVP_COLUMN_TIME,
  RVP_COLUMN_PC,
  RVP_COLUMN_INSN,
  RVP_COLUMN_HART,
  RVP_COLUMN_RD,
  RVP_COLUMN_WDATA,
  RVP_COLUMN_TRAP,
  RVP_COLUMN_INTR,
  RVP_COLUMN_VALID,
  RVP_COLUMN_COUNT
};

enum { RVP_MOST_FIELDS = 32 };

/* Zeroed, it has no columns. */
struct rvp_layout {
  uint8_t place[RVP_COLUMN_COUNT]; /* From 1, or 0 if the column is absent. */
  unsigned field_count, named_count;
  char delimiter; /* If a row has it, only it divides the row. Else '\0'. */
};

struct rvp_fields {
  struct rvp_text at[RVP_MOST_FIELDS]; /* Without quotes. A time keeps its unit. */
  unsigned count;                      /* Without empty ones at the end. */
  char delimiter;                      /* The layout's, if the line has it. */
};

void rvp_split_fields(struct rvp_text line, char delimiter, struct rvp_fields *fields);

/* It is empty if the layout or the row lacks it. */
static inline struct rvp_text rvp_field(const struct rvp_fields *fields,
                                        const struct rvp_layout *layout,
                                        enum rvp_trace_column column) {
  const char *none = "";
  unsigned place = layout->place[column];
  return place && place <= fields->count ? fields->at[place - 1] : (struct rvp_text){none, none};
}

/* Each takes a whole field. "0x" makes any number hexadecimal, and a colon may follow a pc. */
bool rvp_parse_number(struct rvp_text field, bool is_hex, uint64_t *value);
bool rvp_parse_pc(struct rvp_text field, uint64_t *pc);

/* A header names at least the pc, and may be a comment. */
bool rvp_parse_header(struct rvp_text line, struct rvp_layout *layout);

/* The value of --columns. */
bool rvp_parse_columns(const char *list, struct rvp_layout *layout, struct rvp_error *error);

/* The reverse. */
struct rvp_column_list {
  char text[8 * RVP_MOST_FIELDS];
};
struct rvp_column_list rvp_spell_columns(const struct rvp_layout *layout);
