#include "image/labels.h"

#include <stdlib.h>
#include <string.h>

#include "image/plt.h"

static bool is_assembler_marker(const char *name) {
  return strncmp(name, ".L", 2) == 0 || strncmp(name, "$x", 2) == 0 || strncmp(name, "$d", 2) == 0;
}

/* Fills in what the symbol says of a label. False if it names no code. */
static bool describe(Elf *elf, const GElf_Sym *symbol, struct rvp_elf_label *label) {
  unsigned type = GELF_ST_TYPE(symbol->st_info);
  bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
  bool is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
  if (!is_function && type != STT_NOTYPE) return false;
  if (!*label->name || is_assembler_marker(label->name)) return false;

  label->kind = is_function ? RVP_LABEL_FUNC : is_local ? RVP_LABEL_LOCAL : RVP_LABEL_GLOBAL;
  label->is_weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK;
  label->address = symbol->st_value;
  label->end = symbol->st_value + symbol->st_size;
  label->is_sized = label->end > label->address;
  label->section = symbol->st_shndx;
  /* An absolute function is code elsewhere, such as in a ROM that the program was
   * linked against. */
  if (symbol->st_shndx >= SHN_LORESERVE) return is_function && label->is_sized;

  GElf_Shdr section;
  if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section)) return false;
  if (!is_function && !rvp_elf_is_executable(&section)) return false;
  if (!label->is_sized) label->end = section.sh_addr + section.sh_size;
  /* Linker scripts define symbols at a section's end and beyond. */
  return label->address - section.sh_addr < section.sh_size && label->end > label->address;
}

static bool read_symbol_table(struct rvp_elf_labels *labels, Elf *elf) {
  struct rvp_elf_symbols table;
  if (!rvp_elf_read_symbols(elf, &table)) return false;
  if (!table.symbols) return true;

  uint32_t scope = 0;
  const char *file_name = "";
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(table.symbols, i, &symbol); i++) {
    const char *name = elf_strptr(elf, table.names, symbol.st_name);
    if (!name || symbol.st_shndx == SHN_UNDEF) continue;
    if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
      scope++;
      file_name = name;
    }
    bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
    struct rvp_elf_label label = {
        .name = name, .scope = is_local ? scope : RVP_NONE, .file_name = is_local ? file_name : ""};
    if (describe(elf, &symbol, &label) && !RVP_APPEND(labels->items, labels->count, &label))
      return false;
  }
  return true;
}

static int by_address_and_kind(const void *left, const void *right) {
  const struct rvp_elf_label *a = left, *b = right;
  if (a->address != b->address) return a->address < b->address ? -1 : 1;
  return (int)a->kind - (int)b->kind;
}

static int by_address_and_name(const void *left, const void *right) {
  const struct rvp_elf_label *a = left, *b = right;
  if (a->address != b->address) return a->address < b->address ? -1 : 1;
  return strcmp(a->name, b->name);
}

/* A global label counts outside every sized FUNC, and a local one outside every function. */
static bool set_covered_labels_aside(struct rvp_elf_labels *labels) {
  uint64_t func_end = 0, sized_end = 0, unsized_end = 0, latest = 0;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < labels->count; i++) {
    const struct rvp_elf_label label = labels->items[i];
    bool is_covered = label.kind == RVP_LABEL_LOCAL
                          ? label.address < sized_end || label.address < unsized_end
                          : label.kind == RVP_LABEL_GLOBAL && label.address < func_end;
    if (is_covered) {
      if (!RVP_APPEND(labels->covered, labels->covered_count, &label)) return false;
      continue;
    }
    if (label.kind != RVP_LABEL_LOCAL) {
      if (label.kind == RVP_LABEL_FUNC && label.is_sized && label.end > func_end)
        func_end = label.end;
      if (label.is_sized && label.end > sized_end) sized_end = label.end;
      /* The latest function's own size also bounds its aliases. */
      bool is_bounded = label.is_sized || (kept && label.address == latest && !unsized_end);
      unsized_end = is_bounded ? 0 : label.end;
      latest = label.address;
    }
    labels->items[kept++] = label;
  }
  labels->count = kept;
  return true;
}

/* Gives the labels at one address one end: their largest size, else the next function. */
static void settle_ends(struct rvp_elf_labels *labels) {
  struct rvp_elf_label *items = labels->items;
  for (uint32_t first = 0, next = 0; first < labels->count; first = next) {
    uint64_t end = 0;
    for (; next < labels->count && items[next].address == items[first].address; next++)
      if (items[next].is_sized && items[next].end > end) end = items[next].end;
    bool is_sized = end != 0;
    if (!is_sized) {
      end = items[first].end;
      if (next < labels->count && items[next].address < end) end = items[next].address;
    }
    for (uint32_t i = first; i < next; i++) {
      items[i].end = end;
      items[i].is_sized = is_sized;
    }
  }
}

bool rvp_elf_labels_read(struct rvp_elf_labels *labels, Elf *program, Elf *symbols) {
  if (!read_symbol_table(labels, symbols) || !rvp_plt_add_labels(labels, program)) return false;
  if (!labels->count) return true;
  qsort(labels->items, labels->count, sizeof *labels->items, by_address_and_kind);
  if (!set_covered_labels_aside(labels)) return false;
  if (labels->covered_count)
    qsort(labels->covered, labels->covered_count, sizeof *labels->covered, by_address_and_name);
  qsort(labels->items, labels->count, sizeof *labels->items, by_address_and_name);
  settle_ends(labels);
  return true;
}

void rvp_elf_labels_free(struct rvp_elf_labels *labels) {
  for (uint32_t i = 0; i < labels->made_name_count; i++) free(labels->made_names[i]);
  free(labels->made_names);
  free(labels->items);
  free(labels->covered);
}
