#include "cli/objdump.h"

#include <errno.h>
#include <gelf.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/array.h"

static const char *const usual_programs[] = {"riscv64-unknown-elf-objdump",
                                             "riscv32-unknown-elf-objdump",
                                             "riscv-none-elf-objdump",
                                             "riscv64-elf-objdump",
                                             "riscv64-linux-gnu-objdump",
                                             "riscv64-unknown-linux-gnu-objdump",
                                             "riscv32-unknown-linux-gnu-objdump",
                                             "riscv64-zephyr-elf-objdump"};

static const char section_names[] = "\0.text\0.riscv.attributes\0.shstrtab";
enum { TEXT_NAME = 1, ATTRIBUTES_NAME = 7, NAMES_NAME = 25, NAMES_SECTION = 3 };
enum { ATTRIBUTES_TYPE = SHT_LOPROC + 3, LONGEST_ARCH = 4000 };

static bool add_section(Elf *elf, GElf_Shdr header, Elf_Type type, const void *bytes, size_t size) {
  Elf_Scn *section = elf_newscn(elf);
  Elf_Data *data = section ? elf_newdata(section) : NULL;
  if (!data) return false;
  *data = (Elf_Data){.d_buf = (void *)bytes,
                     .d_type = type,
                     .d_size = size,
                     .d_version = EV_CURRENT,
                     .d_align = 1};
  return gelf_update_shdr(section, &header);
}

/* The psABI's attributes section, holding only Tag_RISCV_arch. Returns its size. */
static size_t encode_attributes(unsigned char *bytes, const struct rvp_objdump_job *job) {
  enum { VENDOR_LENGTH_AT = 1, FILE_TAG_AT = 11, FILE_LENGTH_AT = 12, ARCH_AT = 17 };
  memcpy(bytes, "A\0\0\0\0riscv\0\1\0\0\0\0\5", ARCH_AT + 1);
  /* LLVM takes no extension without its version. */
  static const char common[] =
      "i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_v1p0_zicsr2p0_zifencei2p0_zba1p0_zbb1p0_zbc1p0_zbs1p0";
  char *arch = (char *)bytes + ARCH_AT;
  if (*job->arch)
    (void)snprintf(arch, LONGEST_ARCH, "%s", job->arch);
  else
    (void)snprintf(arch, LONGEST_ARCH, "rv%u%s", job->xlen, common);
  size_t size = ARCH_AT + strlen(arch) + 1;
  for (unsigned i = 0; i < 4; i++) {
    bytes[VENDOR_LENGTH_AT + i] = (unsigned char)((size - VENDOR_LENGTH_AT) >> 8 * i);
    bytes[FILE_LENGTH_AT + i] = (unsigned char)((size - FILE_TAG_AT) >> 8 * i);
  }
  return size;
}

/* objdump learns of extensions only from an ELF's attributes, so raw bytes will not do. */
static bool write_object(const struct rvp_objdump_job *job, FILE *file, struct rvp_error *error) {
  unsigned char attributes[32 + LONGEST_ARCH];
  size_t attributes_size = encode_attributes(attributes, job);
  GElf_Ehdr header = {.e_ident[EI_DATA] = ELFDATA2LSB,
                      .e_type = ET_EXEC,
                      .e_machine = EM_RISCV,
                      .e_version = EV_CURRENT,
                      .e_shstrndx = NAMES_SECTION};
  GElf_Shdr text = {TEXT_NAME, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR,
                    .sh_addr = RVP_LISTING_START};
  (void)elf_version(EV_CURRENT);
  errno = 0;
  Elf *elf = elf_begin(fileno(file), ELF_C_WRITE, NULL);
  bool ok = elf && gelf_newehdr(elf, job->xlen == 32 ? ELFCLASS32 : ELFCLASS64) &&
            gelf_update_ehdr(elf, &header) &&
            add_section(elf, text, ELF_T_WORD, job->words, job->word_count * sizeof *job->words) &&
            add_section(elf, (GElf_Shdr){ATTRIBUTES_NAME, .sh_type = ATTRIBUTES_TYPE}, ELF_T_BYTE,
                        attributes, attributes_size) &&
            add_section(elf, (GElf_Shdr){NAMES_NAME, .sh_type = SHT_STRTAB}, ELF_T_BYTE,
                        section_names, sizeof section_names) &&
            elf_update(elf, ELF_C_WRITE) >= 0;
  if (!ok)
    rvp_error_set(error, "cannot write a temporary file for objdump: %s",
                  errno == ENOMEM ? strerror(errno) : elf_errmsg(-1));
  (void)elf_end(elf);
  return ok;
}

/* `files` become its standard streams. Returns 0 or an errno. */
static int spawn(const char *program, FILE *const files[3], pid_t *child) {
  char *arguments[] = {(char *)program, "-d", "-z", "--no-show-raw-insn", "/dev/stdin", NULL};
  posix_spawn_file_actions_t actions;
  int cause = posix_spawn_file_actions_init(&actions);
  if (cause) return cause;
  for (int i = 0; i < 3 && !cause; i++)
    cause = posix_spawn_file_actions_adddup2(&actions, fileno(files[i]), i);
  if (!cause) cause = posix_spawnp(child, program, &actions, NULL, arguments, environ);
  (void)posix_spawn_file_actions_destroy(&actions);
  return cause;
}

static bool run(const char *program, FILE *const files[3], struct rvp_error *error) {
  pid_t child = 0;
  int cause = spawn(program, files, &child), status;
  if (!cause && waitpid(child, &status, 0) < 0) cause = errno;
  if (cause) return rvp_fail(error, "%s: cannot run: %s", program, strerror(cause));
  if (WIFEXITED(status) && WEXITSTATUS(status) == 0) return true;
  char said[256];
  if (fseek(files[STDERR_FILENO], 0, SEEK_SET) != 0 ||
      !fgets(said, sizeof said, files[STDERR_FILENO]))
    return rvp_fail(error, "%s failed", program);
  return rvp_fail(error, "%s failed: %.*s", program, (int)strcspn(said, "\n"), said);
}

static bool is_on_path(const char *program) {
  const char *folders = getenv("PATH");
  for (const char *at = folders; at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
    char path[PATH_MAX];
    int length = (int)strcspn(at, ":");
    if (snprintf(path, sizeof path, "%.*s%s%s", length, at, length ? "/" : "", program) <
            PATH_MAX &&
        access(path, X_OK) == 0)
      return true;
  }
  return false;
}

static bool add_if_installed(struct rvp_objdumps *found, const char *program) {
  if (!is_on_path(program)) return false;
  (void)snprintf(found->names[found->count++], sizeof *found->names, "%s", program);
  return true;
}

bool rvp_find_objdumps(struct rvp_objdumps *found, struct rvp_error *error) {
  enum { OLDEST_LLVM = 12, NEWEST_LLVM = 40 };
  _Static_assert(RVP_LENGTH(usual_programs) + 2 <= RVP_LENGTH(found->names), "room for them all");
  found->count = 0;
  for (size_t i = 0; i < RVP_LENGTH(usual_programs); i++)
    (void)add_if_installed(found, usual_programs[i]);
  /* A distribution's plain llvm-objdump is often older than a numbered one beside it. */
  for (unsigned version = NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
    char numbered[sizeof *found->names];
    (void)snprintf(numbered, sizeof numbered, "llvm-objdump-%u", version);
    if (add_if_installed(found, numbered)) break;
  }
  (void)add_if_installed(found, "llvm-objdump");
  return found->count ||
         rvp_fail(error,
                  "no RISC-V objdump on PATH, such as %s or llvm-objdump; name one with --objdump",
                  usual_programs[0]);
}

FILE *rvp_objdump(const struct rvp_objdump_job *job, struct rvp_error *error) {
  FILE *const files[] = {tmpfile(), tmpfile(), tmpfile()};
  bool ok = files[0] && files[1] && files[2];
  if (!ok) rvp_error_set(error, "cannot make a temporary file for objdump: %s", strerror(errno));
  ok = ok && write_object(job, files[STDIN_FILENO], error) && run(job->program, files, error);
  if (ok && fseek(files[STDOUT_FILENO], 0, SEEK_SET) != 0)
    ok = rvp_fail(error, "cannot read objdump's listing: %s", strerror(errno));
  for (int i = 0; i < 3; i++)
    if (files[i] && !(ok && i == STDOUT_FILENO)) (void)fclose(files[i]);
  return ok ? files[STDOUT_FILENO] : NULL;
}
