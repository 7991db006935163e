#include "support/folder_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

#include "support/array.h"
#include "support/output_file.h"

/* Each lock covers as many bytes as there were nanoseconds on the clock when it was taken, so
 * another process can ask the kernel how old it is. */
static off_t nanoseconds(struct timespec time) {
  return (off_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool is_on_network(const char *folder) {
  /* NFS, CIFS, SMB2, Lustre, GPFS, Ceph and BeeGFS. */
  static const uint32_t types[] = {0x6969,     0xff534d42, 0xfe534d42, 0x0bd00bd0,
                                   0x47504653, 0x00c36400, 0x19830326};
  struct statfs status;
  if (statfs(folder, &status) != 0) return false;
  for (size_t i = 0; i < RVP_LENGTH(types); i++)
    if ((uint32_t)status.f_type == types[i]) return true;
  return false;
}

static bool is_in_place(const struct rvp_folder_lock *lock) {
  const char *path = lock->file ? lock->file : lock->folder;
  struct stat opened, named;
  return path && lock->descriptor >= 0 && fstat(lock->descriptor, &opened) == 0 &&
         stat(path, &named) == 0 && opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool rvp_folder_is_held(const struct rvp_folder_lock *lock) {
  return lock->owner == getpid() && is_in_place(lock);
}

void rvp_folder_unlock(struct rvp_folder_lock *lock) {
  if (rvp_folder_is_held(lock)) {
    /* Closing is not enough while a forked child lives. */
    (void)(lock->file ? unlink(lock->file) : flock(lock->descriptor, LOCK_UN));
    (void)fcntl(lock->descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
  }
  if (lock->owner) (void)close(lock->descriptor);
  free(lock->folder);
  free(lock->file);
  *lock = (struct rvp_folder_lock){0};
}

/* False only if another has the lock. A folder cannot be opened for writing, so its range can only
 * be shared, and flock keeps others out. */
static bool try_lock(const struct rvp_folder_lock *lock) {
  if (!lock->file && flock(lock->descriptor, LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
  struct timespec now;
  (void)clock_gettime(CLOCK_REALTIME_COARSE, &now); /* The clock of files' times. */
  struct flock range = {.l_type = lock->file ? F_WRLCK : F_RDLCK, .l_len = nanoseconds(now)};
  return fcntl(lock->descriptor, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

/* Returns 0 or an errno. That is EWOULDBLOCK if another has the lock, and `since` is then when it
 * took it, or 0 if that is not known. */
static int take_lock(struct rvp_folder_lock *lock, off_t *since) {
  if (is_on_network(lock->folder) && asprintf(&lock->file, "%s/.rvprof-lock", lock->folder) < 0) {
    lock->file = NULL;
    return ENOMEM;
  }
  for (;;) {
    lock->descriptor = lock->file
                           ? open(lock->file, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)
                           : open(lock->folder, O_RDONLY | O_CLOEXEC);
    if (lock->descriptor < 0) return errno;
    bool is_locked = try_lock(lock);
    /* The previous owner may have removed the file since it was opened. */
    if (is_locked && is_in_place(lock)) break;
    struct flock other = {.l_type = F_WRLCK};
    *since = fcntl(lock->descriptor, F_OFD_GETLK, &other) == 0 ? other.l_len : 0;
    (void)close(lock->descriptor);
    if (!is_locked) return EWOULDBLOCK;
  }
  if (lock->file) (void)fchmod(lock->descriptor, 0666); /* Another user may have to take it over. */
  lock->owner = getpid();
  return 0;
}

/* The folder with this number, from 1. NULL without memory. */
static char *numbered(const char *first, unsigned number) {
  if (number == 1) return strdup(first);
  int length = (int)strlen(first);
  while (length && first[length - 1] == '/') length--;
  int name = length;
  while (name && first[name - 1] != '/') name--;
  /* ".", ".." and "/" have no name to add a number to. */
  const char *inside = (int)strspn(first + name, ".") >= length - name ? "/rvprof-out" : "";
  char *folder;
  return asprintf(&folder, "%.*s%s.%u", length, first, inside, number) < 0 ? NULL : folder;
}

/* Whether the path is a file, or a folder with a profile that is no older than `since`. */
static bool must_be_kept(const char *path, off_t since) {
  int descriptor = open(path, O_PATH | O_CLOEXEC);
  if (descriptor < 0) return false;
  struct stat status;
  bool kept = fstatat(descriptor, "profile.json", &status, 0) == 0
                  ? nanoseconds(status.st_mtim) >= since
                  : errno == ENOTDIR;
  (void)close(descriptor);
  return kept;
}

bool rvp_folder_lock(struct rvp_folder_lock *lock, const char *folder, enum rvp_when_locked policy,
                     struct rvp_error *error) {
  off_t first_since = 0, other_since;
  for (unsigned number = 1;; number++) {
    rvp_folder_unlock(lock);
    lock->folder = numbered(folder, number);
    if (!lock->folder) return rvp_fail_memory(error);
    if (number > 1 && must_be_kept(lock->folder, first_since)) continue;
    if (!rvp_output_prepare_folder(lock->folder, error)) break;
    int cause = take_lock(lock, number == 1 ? &first_since : &other_since);
    /* Its owner may have finished just before it was locked. */
    if (!cause && (number == 1 || !must_be_kept(lock->folder, first_since))) return true;
    if (!cause || (cause == EWOULDBLOCK && policy == RVP_TAKE_NEXT)) continue;
    rvp_error_set(error, "%s: cannot write to this output folder: %s", lock->folder,
                  cause == EWOULDBLOCK ? "another run is writing to it" : strerror(cause));
    break;
  }
  rvp_folder_unlock(lock);
  return false;
}
