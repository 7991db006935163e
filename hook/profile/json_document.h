/* A JSON object that is too large for cJSON to hold at once. Its members are only located; cJSON
 * parses each one, or each row of one, when it is asked for. */
#pragma once
#include <cJSON.h>
#include <stdio.h>

#include "support/array.h"
#include "support/error.h"

struct rvp_json_document {
  char *text;
  struct rvp_json_member *members;
  uint32_t member_count;
};

/* The text of a value that is not yet parsed. Both are NULL for a member that is missing. */
struct rvp_json_span {
  const char *start, *end;
};

/* The error does not name the file. Free the document either way. */
bool rvp_json_read(struct rvp_json_document *document, FILE *stream, struct rvp_error *error);
void rvp_json_free(struct rvp_json_document *document);

struct rvp_json_span rvp_json_find(const struct rvp_json_document *document, const char *key);

/* NULL if it is not one valid value, or without memory. The caller deletes it. */
cJSON *rvp_json_parse(struct rvp_json_span span);

/* Steps through an array: `rest` starts as its span. Gives 1 and a row for the caller to delete, 0
 * at the end, or -1 where rvp_json_parse would fail. */
int rvp_json_next_row(struct rvp_json_span *rest, bool first, cJSON **row);

/* False unless the item is a whole number from 0 to 2^64 - 1, which is then exact. */
bool rvp_json_integer(const cJSON *item, uint64_t *value);
