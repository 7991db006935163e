/* Runs a fuzz target on each file that is named, without libFuzzer. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "target.h"

/* The buffer is exactly as long as the file, so that ASan sees any read past it. */
static bool replay(const char *path) {
  struct stat status;
  FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
  if (!file) return false;
  size_t size = (size_t)status.st_size;
  uint8_t *data = malloc(size);
  bool loaded = data && fread(data, 1, size, file) == size;
  (void)fclose(file);
  if (loaded) LLVMFuzzerTestOneInput(data, size);
  free(data);
  return loaded;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    (void)fprintf(stderr, "%s\n", argv[i]);
    if (replay(argv[i])) continue;
    perror(argv[i]);
    return EXIT_FAILURE;
  }
  if (argc < 2) (void)fputs("no seeds to replay\n", stderr);
  return argc < 2 ? EXIT_FAILURE : EXIT_SUCCESS;
}
