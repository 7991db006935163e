/* Prints what the image knows, for tests to compare with binutils.
 *
 *   image_probe ELF... < QUERIES
 *
 * The answer to each line is one line of tab-separated fields:
 *   functions       NAME ADDRESS SIZE FILE LINE ORIGIN IS_INNER, for each
 *   files           BUILD_ID XLEN EMBEDDED ZCMP ZCMT, for each
 *   place ADDRESS   FUNCTION IS_ENTRY IS_RESET END FILE WORD IS_SIZED INNER IS_AT_INNER, with -1
 * for none frames ADDRESS  INLINED FILE LINE, for each find NAME       each function that matches,
 * or the error
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image/source.h"

static bool print_functions(struct rvp_image *image) {
  static const char *const origins[] = {"user", "library", "runtime"};
  for (uint32_t i = 0; i < rvp_image_symbol_count(image); i++) {
    const struct rvp_symbol *symbol = rvp_image_symbol(image, i);
    struct rvp_declaration declaration;
    if (!rvp_source_declaration(image, i, &declaration)) return false;
    printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%s\t%u\t%s\t%d\t", symbol->name, symbol->address,
           symbol->size, declaration.file, declaration.line, origins[declaration.origin],
           symbol->is_inner);
  }
  return true;
}

static bool print_files(const struct rvp_image *image) {
  for (uint32_t i = 0; i < rvp_image_file_count(image); i++) {
    const struct rvp_image_file *file = rvp_image_file(image, i);
    printf("%s\t%u\t%d\t%d\t%d\t", file->build_id, file->isa.xlen, file->isa.embedded,
           file->isa.zcmp, file->isa.zcmt);
  }
  return true;
}

static bool print_place(const struct rvp_image *image, uint64_t pc) {
  struct rvp_place place = rvp_image_place(image, pc);
  printf("%d\t%d\t%d\t%" PRIu64 "\t%d\t%u\t", (int)place.symbol, place.is_entry, place.is_reset,
         place.symbol_end, (int)place.file, place.word);
  printf("%d\t%d\t%d\t", place.is_sized, (int)place.inner_label, place.is_at_inner_label);
  return true;
}

static bool print_frames(struct rvp_image *image, uint64_t pc) {
  const struct rvp_source_frame *frames;
  uint32_t count;
  if (!rvp_source_frames(image, pc, &frames, &count)) return false;
  for (uint32_t i = 0; i < count; i++)
    printf("%s\t%s\t%u\t", i ? frames[i].inlined.symbol : "", frames[i].file, frames[i].line);
  return true;
}

static bool print_matches(const struct rvp_image *image, const char *name) {
  bool *matches = calloc(rvp_image_symbol_count(image) + 1, sizeof *matches);
  if (!matches) return false;
  struct rvp_error error;
  if (!rvp_image_find(image, name, matches, &error)) printf("%s\t", error.text);
  for (uint32_t i = 0; i < rvp_image_symbol_count(image); i++)
    if (matches[i]) printf("%s\t", rvp_image_symbol(image, i)->name);
  free(matches);
  return true;
}

static bool answer(struct rvp_image *image, char *query) {
  char *operand = query;
  const char *verb = strsep(&operand, " ");
  if (strcmp(verb, "functions") == 0) return print_functions(image);
  if (strcmp(verb, "files") == 0) return print_files(image);
  if (!operand) return false;
  if (strcmp(verb, "place") == 0) return print_place(image, strtoull(operand, NULL, 0));
  if (strcmp(verb, "frames") == 0) return print_frames(image, strtoull(operand, NULL, 0));
  return strcmp(verb, "find") == 0 && print_matches(image, operand);
}

int main(int argc, char **argv) {
  struct rvp_error error;
  struct rvp_image *image = rvp_image_open(argv + 1, (uint32_t)argc - 1, &error);
  if (!image) {
    puts(error.text);
    return 2; /* The sanitizers exit with 1. */
  }
  bool answered = true;
  char query[1024];
  while (answered && fgets(query, sizeof query, stdin)) {
    query[strcspn(query, "\n")] = '\0';
    answered = answer(image, query);
    putchar('\n');
  }
  rvp_image_free(image);
  return answered ? 0 : 3;
}
