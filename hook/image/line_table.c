#include "image/line_table.h"

#include <dwarf.h>
#include <stdlib.h>

struct header {
  unsigned instruction_length;
  bool starts_as_statement;
  int line_base;
  unsigned line_range, opcode_base;
  const uint8_t *operand_counts; /* Of each standard opcode, from 1. */
};

/* The registers of DWARF's state machine, and what the sequence has given so far. */
struct sequence {
  struct rvp_line_row position;
  uint32_t first_row, first_range;
};

enum effect { NO_ROW, ROW, END_OF_SEQUENCE };

/* Leaves `bytes` holding the opcodes alone. False if the header is damaged or of a later DWARF. */
static bool read_header(struct rvp_cursor *bytes, struct header *header) {
  size_t offset_size = 4;
  uint64_t length = rvp_cursor_number(bytes, offset_size);
  if (length == DWARF3_LENGTH_64_BIT) {
    offset_size = 8;
    length = rvp_cursor_number(bytes, offset_size);
  }
  *bytes = rvp_cursor_block(bytes, length);
  uint64_t version = rvp_cursor_number(bytes, 2);
  if (version < 2 || version > 5) return false;
  if (version == 5) rvp_cursor_block(bytes, 2); /* address_size, segment_selector_size */

  struct rvp_cursor fields = rvp_cursor_block(bytes, rvp_cursor_number(bytes, offset_size));
  header->instruction_length = (unsigned)rvp_cursor_number(&fields, 1);
  if (version >= 4) rvp_cursor_block(&fields, 1); /* operations per instruction */
  header->starts_as_statement = rvp_cursor_number(&fields, 1);
  header->line_base = (int)(rvp_cursor_number(&fields, 1) ^ 0x80) - 0x80;
  header->line_range = (unsigned)rvp_cursor_number(&fields, 1);
  header->opcode_base = (unsigned)rvp_cursor_number(&fields, 1);
  header->operand_counts = fields.at;
  return header->line_range && header->opcode_base &&
         rvp_cursor_left(&fields) >= header->opcode_base - 1;
}

static enum effect run_extended_opcode(struct rvp_cursor *program, struct sequence *sequence) {
  struct rvp_cursor operation = rvp_cursor_block(program, rvp_cursor_uleb128(program));
  uint64_t opcode = rvp_cursor_number(&operation, 1);
  if (opcode == DW_LNE_set_address)
    sequence->position.address = rvp_cursor_number(&operation, rvp_cursor_left(&operation));
  if (opcode == DW_LNE_set_discriminator)
    sequence->position.discriminator = (uint32_t)rvp_cursor_uleb128(&operation);
  return opcode == DW_LNE_end_sequence ? END_OF_SEQUENCE : NO_ROW;
}

static uint64_t special_advance(const struct header *header, unsigned opcode) {
  return (opcode - header->opcode_base) / header->line_range * header->instruction_length;
}

static enum effect run_opcode(struct rvp_cursor *program, const struct header *header,
                              struct sequence *sequence) {
  unsigned opcode = (unsigned)rvp_cursor_number(program, 1);
  if (opcode >= header->opcode_base) {
    sequence->position.address += special_advance(header, opcode);
    sequence->position.line +=
        (uint32_t)header->line_base + (opcode - header->opcode_base) % header->line_range;
    return ROW;
  }
  switch (opcode) {
  case 0: return run_extended_opcode(program, sequence);
  case DW_LNS_copy: return ROW;
  case DW_LNS_advance_pc:
    sequence->position.address += rvp_cursor_uleb128(program) * header->instruction_length;
    break;
  case DW_LNS_const_add_pc: sequence->position.address += special_advance(header, UINT8_MAX); break;
  case DW_LNS_fixed_advance_pc: sequence->position.address += rvp_cursor_number(program, 2); break;
  case DW_LNS_advance_line: sequence->position.line += (uint32_t)rvp_cursor_sleb128(program); break;
  case DW_LNS_set_file: sequence->position.file = (uint32_t)rvp_cursor_uleb128(program); break;
  case DW_LNS_negate_stmt: sequence->position.is_statement ^= true; break;
  default:
    for (unsigned i = 0; i < header->operand_counts[opcode - 1]; i++) rvp_cursor_uleb128(program);
  }
  return NO_ROW;
}

/* A row reaches to the next, so of several at one address the last counts. */
static bool add_row(struct rvp_line_table *table, struct sequence *sequence) {
  bool ok = (table->count == sequence->first_row ||
             rvp_ranges_add(&table->ranges, table->rows[table->count - 1].address,
                            sequence->position.address, table->count - 1)) &&
            RVP_APPEND(table->rows, table->count, &sequence->position);
  sequence->position.discriminator = 0;
  return ok;
}

static struct sequence new_sequence(const struct rvp_line_table *table,
                                    const struct header *header) {
  return (struct sequence){{.file = 1, .line = 1, .is_statement = header->starts_as_statement},
                           table->count,
                           table->ranges.count};
}

static void end_sequence(struct rvp_line_table *table, const struct sequence *sequence,
                         uint64_t zero_end) {
  uint64_t end = sequence->position.address;
  if (table->rows[sequence->first_row].address == 0 && end != zero_end) {
    table->count = sequence->first_row;
    table->ranges.count = sequence->first_range;
  }
  /* Whatever lies at the end belongs to another sequence. */
  for (uint32_t i = table->count; i > sequence->first_row && table->rows[i - 1].address == end; i--)
    table->rows[i - 1].is_statement = false;
}

bool rvp_line_table_read(struct rvp_line_table *table, struct rvp_cursor bytes, uint64_t zero_end) {
  struct header header;
  if (!read_header(&bytes, &header)) return true;
  struct sequence sequence = new_sequence(table, &header);
  while (rvp_cursor_left(&bytes)) {
    enum effect effect = run_opcode(&bytes, &header, &sequence);
    if (effect != NO_ROW && !add_row(table, &sequence)) return false;
    if (effect != END_OF_SEQUENCE) continue;
    end_sequence(table, &sequence, zero_end);
    sequence = new_sequence(table, &header);
  }
  return rvp_ranges_flatten(&table->ranges);
}

void rvp_line_table_free(struct rvp_line_table *table) {
  free(table->rows);
  free(table->ranges.items);
  *table = (struct rvp_line_table){0};
}

const struct rvp_line_row *rvp_line_table_find(const struct rvp_line_table *table,
                                               uint64_t address) {
  uint32_t row = rvp_ranges_find(&table->ranges, address);
  return row == RVP_NONE ? NULL : &table->rows[row];
}
