/* Says which ELFs ran without the names or the lines that their user expects. */
#include "image/source.h"
#include "profiler/snapshot.h"

static bool has_run(const struct rvp_profile *profile, uint32_t elf) {
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (profile->functions[i].elf == elf) return true;
  return false;
}

static bool warn_of_names(const char *path, struct rvp_source_gaps gaps,
                          struct rvp_profile *profile) {
  if (gaps.missing_debug_file)
    return rvp_profile_warn(
        profile, rvp_doubt_of("debug-file-missing", 1),
        "%s %s: its debug file %s %s. Put the one from the same build beside it.", path,
        gaps.is_stripped ? "is stripped" : "has no source lines or inlining",
        gaps.missing_debug_file,
        gaps.has_stale_debug_file ? "is from another build" : "was not found or cannot be read");
  return !gaps.has_guessed_size ||
         rvp_profile_warn(
             profile, rvp_doubt_of("stripped-elf", 1),
             "%s is stripped, so where its exported labels end was guessed from their code. "
             "Give the ELF as it was before strip.",
             path);
}

static bool warn_of_dwarf(const char *path, struct rvp_source_gaps gaps,
                          struct rvp_profile *profile) {
  if (gaps.is_damaged &&
      !rvp_profile_warn(profile, rvp_doubt_of("dwarf-damaged", 1),
                        "%s has compressed debug information that is damaged, "
                        "so source lines and inlining may be missing. Rebuild it.",
                        path))
    return false;
  return !gaps.is_split ||
         rvp_profile_warn(profile, rvp_doubt_of("split-dwarf", 1),
                          "%s has split DWARF, whose .dwo files are not read, so inlined functions "
                          "count as their callers. Build without -gsplit-dwarf.",
                          path);
}

bool rvp_snapshot_elf_warnings(const struct rvp_symbolizer *symbolizer) {
  struct rvp_profile *profile = symbolizer->profile;
  for (uint32_t file = 0; file < rvp_image_file_count(symbolizer->image); file++) {
    uint32_t elf = symbolizer->elfs[file];
    if (elf == RVP_NONE || !has_run(profile, elf)) continue;
    const char *path = rvp_image_file(symbolizer->image, file)->path;
    struct rvp_source_gaps gaps = rvp_source_gaps(symbolizer->image, file);
    profile->elfs[elf].is_stripped = gaps.is_stripped;
    if (!warn_of_names(path, gaps, profile) || !warn_of_dwarf(path, gaps, profile)) return false;
  }
  return true;
}
