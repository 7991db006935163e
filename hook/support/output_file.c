#include "support/output_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A large profile would take ten thousand writes through stdio's own buffer. */
enum { BUFFER_SIZE = 1 << 16 };

static bool is_replaceable(const char *path) {
  struct stat status;
  return lstat(path, &status) != 0 || S_ISREG(status.st_mode);
}

/* A process in another container may have the same id, so a name that exists is passed over. */
static void open_temporary(struct rvp_output_file *file) {
  long number = getpid();
  do {
    char *name;
    if (asprintf(&name, "%s.%ld.tmp", file->path, number++) < 0) return;
    file->stream = fopen(name, "wxe");
    if (file->stream)
      file->temporary = name;
    else
      free(name);
  } while (!file->stream && errno == EEXIST);
}

static bool fail(struct rvp_output_file *file, int cause, struct rvp_error *error) {
  rvp_error_set(error, "%s: cannot write: %s", file->path, strerror(cause));
  rvp_output_discard(file);
  return false;
}

bool rvp_output_open(struct rvp_output_file *file, const char *path, struct rvp_error *error) {
  *file = (struct rvp_output_file){.path = strdup(path), .buffer = malloc(BUFFER_SIZE)};
  if (!file->path || !file->buffer) {
    rvp_output_discard(file);
    return rvp_fail_memory(error);
  }
  if (strcmp(path, "-") == 0)
    file->stream = stdout;
  else if (is_replaceable(path))
    open_temporary(file);
  else
    file->stream = fopen(path, "we");
  if (!file->stream) return fail(file, errno, error);
  if (file->stream != stdout) (void)setvbuf(file->stream, file->buffer, _IOFBF, BUFFER_SIZE);
  return true;
}

bool rvp_output_finish(struct rvp_output_file *file, struct rvp_error *error) {
  int cause = 0;
  if (fflush(file->stream) != 0 || ferror(file->stream)) cause = errno ? errno : EIO;
  if (!cause && file->temporary && fsync(fileno(file->stream)) != 0) cause = errno;
  if (file->stream != stdout && fclose(file->stream) != 0 && !cause) cause = errno;
  file->stream = NULL;
  return !cause || fail(file, cause, error);
}

bool rvp_output_commit(struct rvp_output_file *file, struct rvp_error *error) {
  if (file->temporary && rename(file->temporary, file->path) != 0) return fail(file, errno, error);
  free(file->temporary);
  file->temporary = NULL;
  rvp_output_discard(file);
  return true;
}

void rvp_output_discard(struct rvp_output_file *file) {
  if (file->stream && file->stream != stdout) (void)fclose(file->stream);
  if (file->temporary) (void)unlink(file->temporary);
  free(file->path);
  free(file->temporary);
  free(file->buffer);
  *file = (struct rvp_output_file){0};
}

bool rvp_output_close(struct rvp_output_file *file, bool keep, struct rvp_error *error) {
  if (!keep) rvp_output_discard(file);
  return keep && rvp_output_finish(file, error) && rvp_output_commit(file, error);
}

bool rvp_output_remove(const char *path) {
  if (is_replaceable(path)) return unlink(path) == 0 || errno == ENOENT;
  struct stat target;
  return stat(path, &target) != 0 || !S_ISREG(target.st_mode) || truncate(path, 0) == 0;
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
