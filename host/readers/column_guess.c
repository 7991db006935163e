#include "readers/column_guess.h"

#include "image/image.h"
#include "isa/decode.h"

enum { GUESSED_COLUMNS = 12, FULL_PC_WIDTH = 8, LEAST_WORD_WIDTH = 4, MOST_HARTS = 64 };

struct evidence {
  unsigned pcs, steps, in_elf; /* Fields that could be a pc; those 2 or 4 on; those with code. */
  uint64_t latest_pc;
  bool is_wide;

  unsigned hex_numbers;
  unsigned numbers, rises, falls; /* In decimal. */
  uint64_t latest_number, greatest;

  unsigned right_words, wrong_words; /* Judged by the ELF, or by the step to the next pc. */
  uint64_t latest_word;
  bool has_word;
};

static bool take_row(struct rvp_text *lines, struct rvp_fields *fields) {
  if (lines->at == lines->end) return false;
  struct rvp_text line = rvp_text_trimmed(rvp_take_line(lines));
  rvp_take_transcript_mark(&line);
  rvp_split_fields(line, '\0', fields);
  if (fields->count > GUESSED_COLUMNS) fields->count = GUESSED_COLUMNS;
  return true;
}

static uint32_t word_at(const struct rvp_image *image, uint64_t pc) {
  return image ? rvp_image_place(image, pc).word : 0;
}

static void weigh_as_pc(struct evidence *column, struct rvp_text field,
                        const struct rvp_image *image) {
  uint64_t pc;
  if (!rvp_parse_pc(field, &pc)) return;
  column->steps += column->pcs && (pc == column->latest_pc + 2 || pc == column->latest_pc + 4);
  column->in_elf += pc != column->latest_pc && word_at(image, pc);
  column->is_wide |= rvp_text_length(field) >= FULL_PC_WIDTH;
  column->latest_pc = pc;
  column->pcs++;
}

static void weigh_as_number(struct evidence *column, struct rvp_text field) {
  uint64_t number;
  column->hex_numbers += rvp_parse_number(field, true, &number);
  if (!rvp_parse_number(field, false, &number)) return;
  column->rises += column->numbers && number > column->latest_number;
  column->falls += column->numbers && number < column->latest_number;
  if (number > column->greatest) column->greatest = number;
  column->latest_number = number;
  column->numbers++;
}

static void weigh_as_word(struct evidence *column, struct rvp_text field, uint32_t in_elf,
                          uint64_t step) {
  if (column->has_word && (step == 2 || step == 4)) {
    bool is_right = rvp_instruction_length((uint32_t)column->latest_word) == step;
    column->right_words += is_right;
    column->wrong_words += !is_right;
  }
  column->has_word = rvp_text_length(field) >= LEAST_WORD_WIDTH &&
                     rvp_parse_number(field, true, &column->latest_word) &&
                     column->latest_word <= UINT32_MAX;
  column->right_words += column->has_word && in_elf && column->latest_word == in_elf;
}

/* A cycle can rise by 2 or 4 too, but is decimal, never falls, and is seldom so wide. */
static unsigned pc_merit(const struct evidence *column) {
  unsigned signs = column->steps + column->in_elf;
  bool may_count = column->numbers >= column->pcs && !column->falls;
  return 4 * signs < column->pcs ? 0 : signs * (may_count ? 1 : 4) * (column->is_wide ? 4 : 1);
}

/* Harts take turns, or each keeps the trace for longer than a core retires in one cycle. */
static bool is_hart(const struct evidence *column) {
  unsigned changes = column->rises + column->falls;
  return column->greatest < MOST_HARTS &&
         (column->falls > 1 || (changes && 4 * (changes + 1) < column->numbers));
}

/* Goes over the rows that have a pc, and weighs their other columns. */
static void weigh_others(struct rvp_text lines, const struct rvp_image *image,
                         struct rvp_column_guess *guess, struct evidence *columns) {
  uint64_t pc, latest_pc = 0;
  for (struct rvp_fields fields; take_row(&lines, &fields);) {
    if (!rvp_parse_pc(rvp_field(&fields, &guess->layout, RVP_COLUMN_PC), &pc)) continue;
    guess->rows++;
    for (unsigned i = 0; i < fields.count; i++) {
      weigh_as_number(&columns[i], fields.at[i]);
      weigh_as_word(&columns[i], fields.at[i], word_at(image, pc), pc - latest_pc);
    }
    latest_pc = pc;
  }
}

/* A later column must be clearly better, since the next pc looks as much like one. */
static uint8_t place_of_pc(struct rvp_text lines, const struct rvp_image *image) {
  struct evidence columns[GUESSED_COLUMNS] = {0};
  for (struct rvp_fields fields; take_row(&lines, &fields);) {
    for (unsigned i = 0; i < fields.count; i++) {
      weigh_as_pc(&columns[i], fields.at[i], image);
      weigh_as_number(&columns[i], fields.at[i]);
    }
  }
  unsigned best = 0;
  for (unsigned i = 1; i < GUESSED_COLUMNS; i++)
    if (2 * pc_merit(&columns[i]) > 3 * pc_merit(&columns[best])) best = i;
  return pc_merit(&columns[best]) ? (uint8_t)(best + 1) : 0;
}

struct rvp_column_guess rvp_guess_columns(struct rvp_text lines, const struct rvp_image *image) {
  struct rvp_column_guess guess = {.layout.place[RVP_COLUMN_PC] = place_of_pc(lines, image)};
  uint8_t *place = guess.layout.place;
  if (!place[RVP_COLUMN_PC]) return guess;
  struct evidence columns[GUESSED_COLUMNS] = {0};
  weigh_others(lines, image, &guess, columns);
  guess.first_counts = columns[0].numbers == guess.rows && !columns[0].falls;

  /* Of several columns that count, a time or an index usually stands before the cycle. */
  unsigned most_right_words = 0;
  for (uint8_t at = 1; at <= (uint8_t)GUESSED_COLUMNS; at++) {
    const struct evidence *column = &columns[at - 1];
    bool is_number = column->numbers == guess.rows, counts = column->rises && !column->falls;
    bool is_before_pc = at < place[RVP_COLUMN_PC];
    if (at == place[RVP_COLUMN_PC]) continue;
    if (column->right_words > 3 * column->wrong_words && !(is_before_pc && is_number && counts)) {
      if (column->right_words <= most_right_words) continue;
      most_right_words = column->right_words;
      place[RVP_COLUMN_INSN] = at;
    } else if (is_number && is_before_pc && is_hart(column)) {
      if (!place[RVP_COLUMN_HART]) place[RVP_COLUMN_HART] = at;
    } else if (is_number && counts && 4 * column->rises >= guess.rows - 1) {
      if (is_before_pc || !place[RVP_COLUMN_CYCLE]) place[RVP_COLUMN_CYCLE] = at;
    }
  }
  unsigned further = place[RVP_COLUMN_PC];
  further += place[RVP_COLUMN_INSN] == further + 1;
  guess.has_further_number =
      further < GUESSED_COLUMNS && 2 * columns[further].hex_numbers > guess.rows;
  return guess;
}
