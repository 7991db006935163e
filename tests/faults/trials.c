/* faults [--spare-json] PROGRAM ARGUMENT...
 *
 * Runs one of rvprof's programs, which is linked in, once undisturbed and then once for each of its
 * allocations and output calls, with that one failing. Each trial must give the undisturbed result,
 * or fail with a message and leave every file in out/ either as it was or complete. Beside a new
 * profile.json, a file must be complete or absent. It may leak neither memory nor a descriptor. */
#include <dirent.h>
#include <fcntl.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject.h"
#include "profile/ending.h"

size_t __sanitizer_get_current_allocated_bytes(void);

enum { MOST_FILES = 8, MOST_BYTES = 1 << 20, MOST_WORDS = 32, MOST_REPORTS = 5 };
static const char previous[] = "from an earlier run\n";

struct file {
  char path[300], bytes[MOST_BYTES];
  size_t size;
};

static struct {
  program *main;
  int argc;
  char **argv;
  struct file files[MOST_FILES], printed; /* What the undisturbed run gave. */
  size_t message_length;
  int file_count, status;
} subject;

static char messages[1 << 16];

static _Noreturn void give_up(const char *what) {
  perror(what);
  _exit(2);
}

static void require(bool holds, const char *what) {
  if (!holds) give_up(what);
}

static void read_file(const char *path, struct file *file) {
  int descriptor = open(path, O_RDONLY);
  ssize_t size = descriptor < 0 ? 0 : read(descriptor, file->bytes, sizeof file->bytes);
  require(size >= 0 && size < MOST_BYTES && (descriptor < 0 || close(descriptor) == 0), path);
  file->size = (size_t)size;
}

static bool holds(const char *path, const char *bytes, size_t size) {
  static struct file now;
  read_file(path, &now);
  return now.size == size && memcmp(now.bytes, bytes, size) == 0;
}

/* Returns how many files out/ has, and reads them unless `files` is NULL. */
static int list_outputs(struct file *files) {
  DIR *folder = opendir("out");
  if (!folder) give_up("out");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(folder));) {
    if (entry->d_type == DT_DIR) continue;
    require(count < MOST_FILES, "too many files in out");
    if (files) {
      (void)snprintf(files[count].path, sizeof files[count].path, "out/%s", entry->d_name);
      read_file(files[count].path, &files[count]);
    }
    count++;
  }
  require(closedir(folder) == 0, "out");
  return count;
}

/* What a crash left behind is no fault of the next trial. */
static void remove_outputs(void) {
  static struct file left[MOST_FILES];
  for (int i = 0, count = list_outputs(left); i < count; i++) (void)unlink(left[i].path);
}

static int run(struct fault_plan plan) {
  for (int i = 0; i < subject.file_count; i++) {
    if (holds(subject.files[i].path, previous, strlen(previous))) continue;
    FILE *file = fopen(subject.files[i].path, "w");
    require(file && fputs(previous, file) >= 0 && fclose(file) == 0, subject.files[i].path);
  }
  char *words[MOST_WORDS] = {0};
  memcpy(words, subject.argv, (size_t)subject.argc * sizeof *words);
  FILE *real_stdout = stdout, *real_stderr = stderr;
  stdout = fopen("printed", "w");
  messages[0] = '\0';
  stderr = fmemopen(messages, sizeof messages, "w");
  require(stdout && stderr, "printed");

  fault_plan = plan;
  int status = subject.main(subject.argc, words);
  fault_plan.kind = NO_FAULT;

  (void)fclose(stdout);
  (void)fclose(stderr);
  stdout = real_stdout;
  stderr = real_stderr;
  return status;
}

static int open_descriptors(void) {
  int count = 0;
  for (int descriptor = 0; descriptor < 16; descriptor++) count += fcntl(descriptor, F_GETFD) >= 0;
  return count;
}

/* What went wrong in a trial, or NULL. */
static const char *try_plan(struct fault_plan plan) {
  size_t allocated = __sanitizer_get_current_allocated_bytes();
  int descriptors = open_descriptors();
  int status = run(plan);
  if (__sanitizer_get_current_allocated_bytes() > allocated && __lsan_do_recoverable_leak_check())
    return "leaked memory";
  if (open_descriptors() > descriptors) return "leaked a descriptor";
  if (status != subject.status) (void)unlink("out/" RVP_SUPERSEDED_MARK);
  int missing = 0;
  for (int i = 0; i < subject.file_count; i++) missing += access(subject.files[i].path, F_OK) != 0;
  if (list_outputs(NULL) != subject.file_count - missing) return "left a stray file";

  bool succeeded = status == subject.status;
  if (!succeeded && status != 1) return "gave the wrong exit status";
  /* A stream remembers that a write failed, but not why. */
  bool named = plan.kind == ALLOCATION_FAULT
                   ? strstr(messages, "memory") != NULL
                   : strstr(messages, "No space left") || strstr(messages, "Input/output error");
  if (!succeeded && !named) return "failed without naming the cause";
  if (succeeded && strlen(messages) <= subject.message_length &&
      !holds("printed", subject.printed.bytes, subject.printed.size))
    return "printed something else, without a word on why";
  /* merge and summary leave out an input that cannot be loaded, and write what the others give. */
  bool partial = !succeeded && strstr(messages, "left out");
  bool has_json = access("out/profile.json", F_OK) == 0;
  bool has_new_json = has_json && !holds("out/profile.json", previous, strlen(previous));
  if (missing && (succeeded || !has_json)) return "removed a file";
  for (const struct file *file = subject.files; file < subject.files + subject.file_count; file++) {
    if (has_new_json && holds(file->path, previous, strlen(previous)))
      return "left an old file beside a new profile.json";
    if (partial || access(file->path, F_OK) != 0 || holds(file->path, file->bytes, file->size))
      continue;
    if (succeeded) return "succeeded, but wrote something else";
    if (!holds(file->path, previous, strlen(previous))) return "failed, and spoilt a file";
  }
  return NULL;
}

/* Runs trials from *next on until one goes wrong. In a process of its own, since that may be a
 * crash, or a library that exits. */
static bool try_from(struct fault_plan plan, unsigned long *next) {
  enum { ALL_WELL = 42 };
  pid_t child = fflush(NULL) == 0 ? fork() : -1;
  require(child >= 0, "fork");
  if (child == 0) remove_outputs();
  while (child == 0) {
    plan.countdown = *next;
    const char *problem = try_plan(plan);
    if (problem) (void)fprintf(stderr, "It %s. Its messages:\n%s", problem, messages);
    if (problem || plan.trace) _exit(1);
    if (fault_plan.countdown) _exit(ALL_WELL);
    ++*next;
  }
  int status;
  require(waitpid(child, &status, 0) == child, "waitpid");
  return WIFEXITED(status) && WEXITSTATUS(status) == ALL_WELL;
}

static bool try_all(const char *name, struct fault_plan plan) {
  unsigned long *next =
      mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(next != MAP_FAILED, "mmap");
  int reports = 0;
  for (*next = 1; reports < MOST_REPORTS && !try_from(plan, next); ++*next, reports++) {
    (void)fprintf(stderr, "That was with %s %lu failing, which is:\n", name, *next);
    struct fault_plan again = plan;
    again.trace = true;
    (void)try_from(again, next);
  }
  printf("%s: %lu\n", name, *next - 1);
  return reports == 0;
}

int main(int argc, char **argv) {
  bool spare_json = argc > 1 && strcmp(argv[1], "--spare-json") == 0;
  subject.argv = argv + 1 + spare_json;
  subject.argc = argc - 1 - spare_json;
  require(subject.argc > 0 && subject.argc < MOST_WORDS && mkdir("out", 0777) == 0, "usage");
  subject.main = strcmp(*subject.argv, "rvprof") == 0        ? rvprof_main
                 : strcmp(*subject.argv, "rvprof-live") == 0 ? rvprof_live_main
                                                             : c_api_main;
  subject.status = run((struct fault_plan){.kind = NO_FAULT});
  require(subject.status != 1 && subject.status != 2, messages);
  subject.message_length = strlen(messages);
  subject.file_count = list_outputs(subject.files);
  read_file("printed", &subject.printed);

  bool ok = try_all("allocation",
                    (struct fault_plan){.kind = ALLOCATION_FAULT, .spare_json = spare_json});
  ok &= try_all("output call", (struct fault_plan){.kind = OUTPUT_FAULT});
  ok &= try_all("output call and all after",
                (struct fault_plan){.kind = OUTPUT_FAULT, .lasting = true});
  return !ok;
}
