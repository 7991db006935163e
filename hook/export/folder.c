#include "export/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/export.h"
#include "profile/ending.h"
#include "profile/view.h"
#include "support/output_file.h"
#include "support/thread.h"

/* JSON comes first, since every other file can be made again from it. */
static const char *const format_names[] = {"json", "pprof", "folded", "html", "pftrace"};
enum { JSON, PPROF, FILE_COUNT = RVP_LENGTH(format_names), PFTRACE = FILE_COUNT - 1 };

static void remove_temporary_files(const char *path) {
  /* The first kind is what rvp_output_prepare_folder tries the folder out with. */
  static const char pattern[] =
      "@(.rvprof-??????|profile.@(json|pb.gz|folded|html|pftrace).+([0-9]).tmp)";
  DIR *listing = opendir(path);
  if (!listing) return;
  int folder = dirfd(listing);
  for (const struct dirent *entry; folder >= 0 && (entry = readdir(listing));)
    if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0)
      (void)unlinkat(folder, entry->d_name, 0);
  (void)closedir(listing);
}

/* An earlier profile stays until this run has one, but must not pass for this run's. */
static void mark_earlier_profile(const char *path, bool is_superseded) {
  int folder = open(path, O_PATH | O_CLOEXEC);
  if (folder < 0) return;
  if (is_superseded && faccessat(folder, "profile.json", F_OK, 0) == 0)
    (void)mknodat(folder, RVP_SUPERSEDED_MARK, S_IFREG | 0666, 0);
  else
    (void)unlinkat(folder, RVP_SUPERSEDED_MARK, 0);
  (void)close(folder);
}

bool rvp_folder_open(struct rvp_folder *folder, const char *path, enum rvp_when_locked policy,
                     struct rvp_error *error) {
  if (rvp_folder_is_held(&folder->lock)) return true;
  folder->is_ours = false;
  if (!rvp_folder_lock(&folder->lock, path, policy, error)) return false;
  remove_temporary_files(folder->lock.folder);
  if (policy == RVP_TAKE_NEXT) mark_earlier_profile(folder->lock.folder, true);
  return true;
}

void rvp_folder_close(struct rvp_folder *folder) { rvp_folder_unlock(&folder->lock); }

static char *path_of(const char *folder, size_t file) {
  char *path;
  return asprintf(&path, "%s/profile%s", folder, rvp_format_named(format_names[file])->suffix) < 0
             ? NULL
             : path;
}

FILE *rvp_folder_start_stream(const char *folder, struct rvp_error *error) {
  FILE *stream = NULL;
  bool ok = true;
  for (size_t file = 0; ok && file < FILE_COUNT; file++) {
    char *path = path_of(folder, file);
    ok = path && rvp_output_remove(path);
    if (ok && file == PFTRACE) stream = fopen(path, "we");
    if (!path)
      (void)rvp_fail_memory(error);
    else if (!ok || (file == PFTRACE && !stream))
      rvp_error_set(error, "%s: %s", path, strerror(errno));
    free(path);
  }
  return stream;
}

struct writing {
  const struct rvp_profile *profile;
  bool has_stream;
  struct rvp_export_options options;
  char *paths[FILE_COUNT];
  bool is_unmeasured[FILE_COUNT]; /* For lack of memory, so a warning might be missing. */
  struct rvp_output_file files[FILE_COUNT];
  bool is_drafted[FILE_COUNT];
  bool wants_thread;
  struct rvp_error pprof_error;
};

/* Those that are the profile's to write or remove. */
static size_t file_count(const struct writing *writing) {
  return writing->has_stream ? PFTRACE : FILE_COUNT;
}

static bool draft(struct writing *writing, size_t file, struct rvp_error *error) {
  if (writing->is_unmeasured[file])
    return rvp_fail(error, "%s: " RVP_OUT_OF_MEMORY, writing->paths[file]);
  return rvp_export_draft(writing->profile, rvp_format_named(format_names[file]), &writing->options,
                          writing->paths[file], &writing->files[file], error);
}

static bool is_wanted(const struct writing *writing, size_t file) {
  return file != PFTRACE || writing->profile->event_count;
}

static void *draft_pprof(void *context) {
  struct writing *writing = context;
  writing->is_drafted[PPROF] = draft(writing, PPROF, &writing->pprof_error);
  return NULL;
}

/* Compressing pprof's file takes longer than the other two together, so it may run beside them. */
static void draft_all_but_json(struct writing *writing, struct rvp_error *error) {
  pthread_t thread;
  bool has_thread = writing->wants_thread && rvp_thread_start(&thread, draft_pprof, writing) == 0;
  if (!has_thread) (void)draft_pprof(writing);
  for (size_t file = PPROF + 1; file < file_count(writing); file++)
    writing->is_drafted[file] = is_wanted(writing, file) && draft(writing, file, error);
  if (has_thread) (void)pthread_join(thread, NULL);
  if (!writing->is_drafted[PPROF]) *error = writing->pprof_error;
}

static bool remove_all_but_json(const struct writing *writing, struct rvp_error *error) {
  for (size_t file = JSON + 1; file < file_count(writing); file++)
    if (!rvp_output_remove(writing->paths[file]))
      return rvp_fail(error, "%s: cannot write: %s", writing->paths[file], strerror(errno));
  return true;
}

/* Another run's files go before profile.json comes. This run's own are instead replaced in quick
 * succession once all are drafted, so that none is ever missing for a reader. */
static bool write_files(struct rvp_folder *folder, struct writing *writing,
                        struct rvp_error *error) {
  struct rvp_output_file *json = &writing->files[JSON];
  if (!draft(writing, JSON, error)) return false;
  bool is_json_in_place = !folder->is_ours, is_json_a_file = json->temporary;
  if (is_json_in_place && !(remove_all_but_json(writing, error) && rvp_output_commit(json, error)))
    return false;
  if (is_json_in_place) mark_earlier_profile(folder->lock.folder, false);
  folder->is_ours = true;
  if (is_json_a_file)
    writing->options.json_path = is_json_in_place ? writing->paths[JSON] : json->temporary;

  draft_all_but_json(writing, error);
  bool all_written = true;
  if (!is_json_in_place && !rvp_output_commit(json, error)) return false;
  for (size_t file = JSON + 1; file < file_count(writing); file++) {
    if (writing->is_drafted[file] && rvp_output_commit(&writing->files[file], error)) continue;
    (void)rvp_output_remove(writing->paths[file]);
    all_written &= !is_wanted(writing, file);
  }
  return all_written || rvp_fail(error, "%s; profile.json is whole", error->text);
}

bool rvp_folder_write(struct rvp_folder *folder, struct rvp_profile *profile, bool is_awaited,
                      struct rvp_error *error) {
  enum { SAMPLES_WORTH_A_THREAD = 50000 };
  struct writing writing = {
      profile, folder->has_stream,
      .options = {.metric = rvp_default_metric(profile), .no_source = folder->no_source},
      .wants_thread = is_awaited && profile->sample_count >= SAMPLES_WORTH_A_THREAD};
  bool ok = rvp_view_keep(profile);
  /* Backwards, since pprof's file holds the other warnings, which add to its size. */
  for (size_t file = FILE_COUNT; ok && file-- > 0;) {
    const struct rvp_format *format = rvp_format_named(format_names[file]);
    writing.is_unmeasured[file] = !rvp_warn_of_collapse(profile, format, &writing.options);
    writing.paths[file] = path_of(folder->lock.folder, file);
    ok = writing.paths[file];
  }
  ok = ok ? write_files(folder, &writing, error) : rvp_fail_memory(error);
  for (size_t file = 0; file < FILE_COUNT; file++) {
    rvp_output_discard(&writing.files[file]);
    free(writing.paths[file]);
  }
  return ok;
}
