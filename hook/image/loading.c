#include "image/loading.h"

#include <string.h>

/* Functions of Linux, pk, glibc or musl, and newlib's system calls for pk. */
static const char *const linux_functions[] = {"sys_rt_sigreturn", "__riscv_sys_rt_sigreturn",
                                              "frontend_syscall", "__libc_start_main",
                                              "_conv_stat"};

static bool has_linux_function(const struct rvp_elf_labels *labels) {
  for (uint32_t i = 0; i < labels->count; i++)
    for (size_t known = 0; known < RVP_LENGTH(linux_functions); known++)
      if (strcmp(labels->items[i].name, linux_functions[known]) == 0) return true;
  return false;
}

static bool has_dynamic_tag(Elf *elf, const GElf_Phdr *segment, int64_t tag) {
  Elf_Data *data =
      elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_DYN);
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
    if (entry.d_tag == tag) return true;
  return false;
}

struct rvp_loading rvp_loading_of(const struct rvp_elf_file *file,
                                  const struct rvp_elf_labels *labels) {
  bool has_loader = false, has_soname = false, needs_libraries = false;
  GElf_Phdr segment;
  for (size_t i = 0; rvp_elf_next_segment(file->elf, &i, &segment);) {
    has_loader |= segment.p_type == PT_INTERP;
    if (segment.p_type != PT_DYNAMIC) continue;
    has_soname = has_dynamic_tag(file->elf, &segment, DT_SONAME);
    needs_libraries = has_dynamic_tag(file->elf, &segment, DT_NEEDED);
  }
  GElf_Ehdr header;
  bool is_dynamic = gelf_getehdr(file->elf, &header) && header.e_type == ET_DYN;
  return (struct rvp_loading){is_dynamic,
                              is_dynamic && (has_soname || (needs_libraries && !has_loader)),
                              has_linux_function(labels)};
}
