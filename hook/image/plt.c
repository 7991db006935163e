#include "image/plt.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The psABI fixes these. The header calls the dynamic loader, when a stub is first used. */
enum { HEADER_SIZE = 32, STUB_SIZE = 16 };

static size_t section_named(Elf *elf, const char *name, GElf_Shdr *section) {
  size_t names;
  if (elf_getshdrstrndx(elf, &names) != 0) return 0;
  for (size_t i = 0; rvp_elf_next_section(elf, &i, section);) {
    const char *own = elf_strptr(elf, names, section->sh_name);
    if (own && strcmp(own, name) == 0) return i;
  }
  return 0;
}

static bool add_label(struct rvp_elf_labels *labels, const char *name, struct rvp_elf_label label) {
  char *text = NULL;
  if (!RVP_APPEND(labels->made_names, labels->made_name_count, &text) ||
      asprintf(&text, "%s@plt", name) < 0)
    return false;
  label.name = labels->made_names[labels->made_name_count - 1] = text;
  return RVP_APPEND(labels->items, labels->count, &label);
}

bool rvp_plt_add_labels(struct rvp_elf_labels *labels, Elf *elf) {
  GElf_Shdr plt, relocations = {0}, symbols;
  size_t section = section_named(elf, ".plt", &plt);
  Elf_Scn *slots = elf_getscn(elf, section ? section_named(elf, ".rela.plt", &relocations) : 0);
  if (!slots || !elf_ndxscn(slots) || !relocations.sh_entsize ||
      plt.sh_size != HEADER_SIZE + relocations.sh_size / relocations.sh_entsize * STUB_SIZE ||
      !gelf_getshdr(elf_getscn(elf, relocations.sh_link), &symbols))
    return true;
  errno = 0;
  Elf_Data *slot_data = elf_getdata(slots, NULL);
  Elf_Data *symbol_data = elf_getdata(elf_getscn(elf, relocations.sh_link), NULL);
  struct rvp_elf_label label = {.address = plt.sh_addr,
                                .end = plt.sh_addr + HEADER_SIZE,
                                .is_sized = true,
                                .section = (uint32_t)section,
                                .scope = RVP_NONE,
                                .file_name = ""};
  if (errno == ENOMEM || !add_label(labels, "resolve", label)) return false;
  GElf_Rela slot;
  for (int i = 0; gelf_getrela(slot_data, i, &slot); i++) {
    GElf_Sym symbol;
    const char *name = gelf_getsym(symbol_data, (int)GELF_R_SYM(slot.r_info), &symbol)
                           ? elf_strptr(elf, symbols.sh_link, symbol.st_name)
                           : NULL;
    label.address = label.end;
    label.end += STUB_SIZE;
    if (name && *name && !add_label(labels, name, label)) return false;
  }
  return true;
}
