/* Keeps an output folder to one writer. The lock is on the folder itself, and so leaves nothing in
 * it. On a network file system that would not reach other hosts, so there it is on the file
 * .rvprof-lock. The kernel drops the lock of a process that is killed. */
#pragma once
#include <sys/types.h>

#include "support/error.h"

/* Zeroed, it holds nothing. */
struct rvp_folder_lock {
  char *folder;
  char *file; /* NULL if the folder itself is locked. */
  int descriptor;
  pid_t owner; /* A forked child shares the descriptor, but not the folder. */
};

enum rvp_when_locked {
  RVP_REFUSE,
  /* Take the first free of FOLDER.2, FOLDER.3 and so on. One that was written since FOLDER was
   * locked is not free: it holds the result of a run that went on at the same time. */
  RVP_TAKE_NEXT
};

/* Creates the folder and its parents, locks it, and proves that a file can be written in it. A file
 * system that has no locks leaves it unguarded. */
bool rvp_folder_lock(struct rvp_folder_lock *lock, const char *folder, enum rvp_when_locked policy,
                     struct rvp_error *error);

/* False also if the folder has been removed or moved since it was locked. */
bool rvp_folder_is_held(const struct rvp_folder_lock *lock);

void rvp_folder_unlock(struct rvp_folder_lock *lock);
