#include "support/output_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void release(struct rvp_output_file *file) {
  free(file->path);
  free(file->temporary);
  *file = (struct rvp_output_file){0};
}

static bool is_replaceable(const char *path) {
  struct stat status;
  return lstat(path, &status) != 0 || S_ISREG(status.st_mode);
}

bool rvp_output_open(struct rvp_output_file *file, const char *path, struct rvp_error *error) {
  *file = (struct rvp_output_file){.path = strdup(path)};
  if (!file->path) return rvp_fail_memory(error);
  if (strcmp(path, "-") == 0) {
    file->stream = stdout;
  } else if (!is_replaceable(path)) {
    file->stream = fopen(path, "we");
  } else if (asprintf(&file->temporary, "%s.%ld.tmp", path, (long)getpid()) >= 0) {
    file->stream = fopen(file->temporary, "we");
  } else {
    file->temporary = NULL;
  }
  if (file->stream) return true;
  rvp_error_set(error, "%s: cannot write: %s", path, strerror(errno));
  release(file);
  return false;
}

/* Returns 0 or an errno. */
static int finish_stream(const struct rvp_output_file *file, bool durable) {
  int cause = 0;
  if (fflush(file->stream) != 0 || ferror(file->stream)) cause = errno ? errno : EIO;
  if (!cause && durable && fsync(fileno(file->stream)) != 0) cause = errno;
  if (file->stream != stdout && fclose(file->stream) != 0 && !cause) cause = errno;
  return cause;
}

bool rvp_output_close(struct rvp_output_file *file, bool keep, struct rvp_error *error) {
  bool replacing = keep && file->temporary;
  int cause = finish_stream(file, replacing);
  if (replacing && !cause && rename(file->temporary, file->path) != 0) cause = errno;
  if (cause) rvp_error_set(error, "%s: cannot write: %s", file->path, strerror(cause));
  if (file->temporary && (cause || !keep)) (void)unlink(file->temporary);
  release(file);
  return keep && !cause;
}

static bool make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    bool made = mkdir(path, 0777) == 0 || errno == EEXIST;
    *slash = '/';
    if (!made) return false;
  }
  return true;
}

bool rvp_output_prepare_folder(const char *folder, struct rvp_error *error) {
  char *probe;
  if (asprintf(&probe, "%s/.rvprof-XXXXXX", folder) < 0) return rvp_fail_memory(error);
  int descriptor = make_folders(probe) ? mkstemp(probe) : -1;
  bool writable = descriptor >= 0 && write(descriptor, "\n", 1) == 1;
  int cause = errno;
  if (descriptor >= 0) {
    if (close(descriptor) != 0 && writable) {
      writable = false;
      cause = errno;
    }
    (void)unlink(probe);
  }
  free(probe);
  return writable ||
         rvp_fail(error, "%s: cannot write to this output folder: %s", folder, strerror(cause));
}
