#include "helpers/toy_program.h"

#include <elf.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { NAME_SIZE = 8, TEXT_SECTION = 1, NAME_SECTION = 3, SECTIONS = 4 };

static void put(FILE *file, const void *bytes, size_t size) {
  assert_int_equal(fwrite(bytes, 1, size, file), size);
}

static void write_elf(const char *path, const uint32_t *words, uint32_t count) {
  uint32_t text = sizeof(Elf32_Ehdr) + SECTIONS * sizeof(Elf32_Shdr);
  uint32_t symbols = text + count * TOY_FUNCTION_SIZE;
  uint32_t names = symbols + (count + 1) * (uint32_t)sizeof(Elf32_Sym);
  Elf32_Ehdr header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                       .e_type = ET_EXEC,
                       .e_machine = EM_RISCV,
                       .e_version = EV_CURRENT,
                       .e_entry = TOY_BASE,
                       .e_shoff = sizeof header,
                       .e_ehsize = sizeof header,
                       .e_shentsize = sizeof(Elf32_Shdr),
                       .e_shnum = SECTIONS,
                       .e_shstrndx = NAME_SECTION};
  Elf32_Shdr sections[SECTIONS] = {
      {0},
      {0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, TOY_BASE, text, symbols - text, 0, 0, 4, 0},
      {0, SHT_SYMTAB, 0, 0, symbols, names - symbols, NAME_SECTION, 1, 4, sizeof(Elf32_Sym)},
      {0, SHT_STRTAB, 0, 0, names, (count + 1) * NAME_SIZE, 0, 0, 1, 0}};
  FILE *file = fopen(path, "w");
  if (!file) abort();
  put(file, &header, sizeof header);
  put(file, sections, sizeof sections);
  static const uint32_t zeros[TOY_WORDS];
  for (size_t i = 0; i < count; i++) put(file, words ? &words[i * TOY_WORDS] : zeros, sizeof zeros);
  put(file, zeros, sizeof(Elf32_Sym));
  for (uint32_t i = 0; i < count; i++) {
    Elf32_Sym symbol = {(i + 1) * NAME_SIZE,
                        toy_entry(i),
                        TOY_FUNCTION_SIZE,
                        ELF32_ST_INFO(STB_GLOBAL, STT_FUNC),
                        0,
                        TEXT_SECTION};
    put(file, &symbol, sizeof symbol);
  }
  put(file, zeros, NAME_SIZE);
  for (uint32_t i = 0; i < count; i++) {
    char name[2 * NAME_SIZE] = "";
    (void)snprintf(name, sizeof name, "f%u", i);
    put(file, name, NAME_SIZE);
  }
  assert_int_equal(fclose(file), 0);
}

rvprof *toy_open(const uint32_t *words, uint32_t function_count, const char *options) {
  char folder[] = "/tmp/rvprof-test-XXXXXX", elf[64], settings[256], *rest = settings;
  assert_non_null(mkdtemp(folder));
  (void)snprintf(elf, sizeof elf, "%s/toy.elf", folder);
  write_elf(elf, words, function_count);
  rvprof *profiler = rvprof_new();
  assert_int_equal(rvprof_set(profiler, "out", folder), RVPROF_OK);
  assert_int_equal(rvprof_set(profiler, "elf", elf), RVPROF_OK);
  (void)snprintf(settings, sizeof settings, "%s", options);
  for (char *value = strsep(&rest, " "); value && *value; value = strsep(&rest, " ")) {
    const char *name = strsep(&value, "=");
    assert_int_equal(rvprof_set(profiler, name, value), RVPROF_OK);
  }
  if (rvprof_open(profiler) != RVPROF_OK) fail_msg("%s", rvprof_error(profiler));
  return profiler;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

void toy_close(rvprof *profiler) {
  assert_int_equal(nftw(rvp_profiler_options(profiler)->out, remove_entry, 2, FTW_DEPTH), 0);
  rvprof_free(profiler);
}

struct rvp_profile *toy_snapshot(rvprof *profiler) {
  struct rvp_error error;
  struct rvp_profile *profile = rvp_profiler_snapshot(profiler, &error);
  assert_non_null(profile);
  uint64_t self[RVP_MAX_METRICS] = {0}, timeline[RVP_FIRST_COUNTER] = {0};
  for (uint32_t i = 0; i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[i];
    if (function->kind != RVP_OUT_OF_LINE) continue;
    rvp_cost_add(self, function->self, profile->metric_count);
    for (uint32_t metric = 0; metric < profile->metric_count; metric++)
      assert_in_range(function->total[metric], function->self[metric], profile->totals[metric]);
    for (size_t class = 0; class < RVP_CLASS_COUNT; class ++)
      assert_true(function->mix[class] <= function->self[RVP_INSTRUCTIONS]);
  }
  for (uint32_t i = 0; i < profile->period_count; i++) {
    timeline[RVP_INSTRUCTIONS] += profile->timeline[i].instructions;
    timeline[RVP_CYCLES] += profile->timeline[i].cycles;
  }
  assert_memory_equal(self, profile->totals, sizeof self);
  assert_memory_equal(timeline, profile->totals, sizeof timeline);
  return profile;
}

const struct rvp_function *toy_function(const struct rvp_profile *profile, const char *name) {
  static const struct rvp_function absent;
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (strcmp(profile->functions[i].name, name) == 0) return &profile->functions[i];
  return &absent;
}

bool toy_warns(const struct rvp_profile *profile, const char *words) {
  for (uint32_t i = 0; i < profile->warning_count; i++)
    if (strstr(profile->warnings[i].text, words)) return true;
  return false;
}
