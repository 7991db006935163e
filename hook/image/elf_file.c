#include "image/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "image/attributes.h"

/* Older versions of elf.h lack these. The first is the type of a section and of a segment. */
enum { RISCV_ATTRIBUTES = 0x70000003, RISCV_FLAG_EMBEDDED = 0x8 };

bool rvp_elf_next_section(Elf *elf, size_t *index, GElf_Shdr *section) {
  return gelf_getshdr(elf_getscn(elf, ++*index), section) != NULL;
}

bool rvp_elf_next_segment(Elf *elf, size_t *index, GElf_Phdr *segment) {
  return gelf_getphdr(elf, (int)(*index)++, segment) != NULL;
}

Elf_Scn *rvp_elf_debug_section(Elf *elf, const char *name) {
  size_t names;
  if (elf_getshdrstrndx(elf, &names) != 0) return NULL;
  GElf_Shdr section;
  for (size_t i = 0; rvp_elf_next_section(elf, &i, &section);) {
    const char *own = elf_strptr(elf, names, section.sh_name);
    if (!own || *own != '.' || section.sh_type == SHT_NOBITS) continue;
    own += own[1] == 'z' ? 2 : 1;
    if (strncmp(own, "debug_", strlen("debug_")) == 0 && strcmp(own + strlen("debug_"), name) == 0)
      return elf_getscn(elf, i);
  }
  return NULL;
}

bool rvp_elf_has_symbols(Elf *elf) {
  GElf_Shdr section;
  for (size_t i = 0; rvp_elf_next_section(elf, &i, &section);)
    if (section.sh_type == SHT_SYMTAB) return true;
  return false;
}

/* This and the checks below return NULL, or what is wrong. */
static const char *read_bytes(struct rvp_elf_file *file, int descriptor) {
  struct stat status;
  char magic[SELFMAG];
  if (fstat(descriptor, &status) != 0) return strerror(errno);
  if (S_ISDIR(status.st_mode)) return "a directory, not an ELF file";
  if (!S_ISREG(status.st_mode)) return "a pipe or device, not an ELF file";
  if (status.st_size == 0) return "empty, not an ELF file";
  if (pread(descriptor, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
    return "not an ELF file";

  file->bytes = malloc((size_t)status.st_size);
  if (!file->bytes) return "out of memory";
  while (file->size < (size_t)status.st_size) {
    ssize_t got = read(descriptor, file->bytes + file->size, (size_t)status.st_size - file->size);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return strerror(errno);
    if (got > 0) file->size += (size_t)got;
  }
  return NULL;
}

static bool holds(const struct rvp_elf_file *file, uint64_t offset, uint64_t size) {
  return size == 0 || (offset <= file->size && size <= file->size - offset);
}

/* libelf takes a table that is cut short for an empty one, so truncation is checked here. */
static bool is_whole(const struct rvp_elf_file *file, const GElf_Ehdr *header,
                     enum rvp_elf_role role) {
  if (!holds(file, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize) ||
      !holds(file, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize))
    return false;
  GElf_Shdr section;
  for (size_t i = 0; rvp_elf_next_section(file->elf, &i, &section);)
    if (section.sh_type != SHT_NOBITS && !holds(file, section.sh_offset, section.sh_size))
      return false;
  GElf_Phdr segment;
  for (size_t i = 0; role == RVP_ELF_PROGRAM && rvp_elf_next_segment(file->elf, &i, &segment);)
    if (segment.p_type == PT_LOAD && !holds(file, segment.p_offset, segment.p_filesz)) return false;
  return true;
}

static const char *read_header(struct rvp_elf_file *file, enum rvp_elf_role role) {
  const char *truncated = "the ELF file is truncated or damaged";
  GElf_Ehdr header;
  if (elf_version(EV_CURRENT) == EV_NONE) return elf_errmsg(-1);
  errno = 0;
  file->elf = elf_memory((char *)file->bytes, file->size);
  if (!gelf_getehdr(file->elf, &header)) return errno == ENOMEM ? "out of memory" : truncated;
  if (header.e_machine != EM_RISCV) return "not a RISC-V ELF file";
  if (header.e_type == ET_REL) return "a relocatable object file; give the linked program";
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) return "not an executable ELF file";
  if (!is_whole(file, &header, role)) return truncated;
  file->entry = header.e_entry;
  file->isa.xlen = header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64;
  file->isa.embedded = header.e_flags & RISCV_FLAG_EMBEDDED;
  return NULL;
}

static void read_attributes(struct rvp_elf_file *file) {
  GElf_Shdr section;
  for (size_t i = 0; rvp_elf_next_section(file->elf, &i, &section);)
    if (section.sh_type == RISCV_ATTRIBUTES && section.sh_size)
      rvp_attributes_read(file->bytes + section.sh_offset, section.sh_size, &file->isa);
  /* The segment is all that is left of them in a file without sections. */
  GElf_Phdr segment;
  for (size_t i = 0; rvp_elf_next_segment(file->elf, &i, &segment);)
    if (segment.p_type == RISCV_ATTRIBUTES && segment.p_filesz &&
        holds(file, segment.p_offset, segment.p_filesz))
      rvp_attributes_read(file->bytes + segment.p_offset, segment.p_filesz, &file->isa);
}

static bool read_build_id(struct rvp_elf_file *file) {
  const void *id;
  errno = 0;
  ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
  if (size <= 0 && errno == ENOMEM) return false;
  file->build_id = calloc(size > 0 ? (size_t)size * 2 + 1 : 1, 1);
  for (ssize_t i = 0; file->build_id && i < size; i++)
    (void)snprintf(file->build_id + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
  return file->build_id != NULL;
}

bool rvp_elf_file_open(struct rvp_elf_file *file, const char *path, enum rvp_elf_role role,
                       struct rvp_error *error) {
  *file = (struct rvp_elf_file){.path = strdup(path)};
  if (!file->path) return rvp_fail_memory(error);
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* Never wait on a FIFO. */
  if (descriptor < 0) return rvp_fail(error, "%s: %s", path, strerror(errno));
  const char *problem = read_bytes(file, descriptor);
  close(descriptor);
  if (!problem) problem = read_header(file, role);
  if (problem) return rvp_fail(error, "%s: %s", path, problem);
  read_attributes(file);
  return read_build_id(file) || rvp_fail_memory(error);
}

void rvp_elf_file_close(struct rvp_elf_file *file) {
  elf_end(file->elf);
  free(file->bytes);
  free(file->build_id);
  free(file->path);
}

static Elf_Scn *symbol_section(Elf *elf) {
  size_t dynamic = 0;
  GElf_Shdr section;
  for (size_t i = 0; rvp_elf_next_section(elf, &i, &section);) {
    if (section.sh_type == SHT_SYMTAB) return elf_getscn(elf, i);
    if (section.sh_type == SHT_DYNSYM) dynamic = i;
  }
  return elf_getscn(elf, dynamic);
}

bool rvp_elf_read_symbols(Elf *elf, struct rvp_elf_symbols *table) {
  Elf_Scn *section = symbol_section(elf);
  GElf_Shdr header;
  *table = (struct rvp_elf_symbols){0};
  if (!gelf_getshdr(section, &header)) return true;
  errno = 0;
  *table = (struct rvp_elf_symbols){elf_getdata(section, NULL), header.sh_link};
  return table->symbols || errno != ENOMEM;
}
