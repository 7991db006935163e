#include "code/search.h"

#include "isa/decode.h"

/* Numbers of agreeing words. Static programs share much library code, at the same addresses too, so
 * it takes more to be sure of one. */
enum { LEAST = 8, ENOUGH = 16, ENOUGH_IF_STATIC = 48 };

enum { NEAR = 1 << 26, LONGEST_GAP = 1 << 22, WORDS_FOR_EACH_PATCH = 16, FENCE_I = 0x100f };

static uint32_t file_at(const struct rvp_search *search, uint64_t pc) {
  return rvp_image_place(search->image, pc + rvp_space_find(search->space, pc).shift).file;
}

void rvp_search_begin(struct rvp_search *search, const struct rvp_image *image,
                      const struct rvp_elf_match *matches, struct rvp_space *space, uint64_t pc,
                      bool may_be_copy) {
  search->image = image;
  search->matches = matches;
  search->space = space;
  search->pc = pc;
  search->holder = file_at(search, pc);
  search->earlier_shift = rvp_space_find(space, pc).shift;
  search->may_be_copy = may_be_copy;
  search->has_ended = search->was_hurried = search->is_tied = false;
  search->clue_count = search->weighed = 0;
  search->candidate_count = RVP_MOST_CANDIDATES + 1;
}

static enum rvp_agreement compare(const struct rvp_search *search, uint32_t file, uint64_t address,
                                  uint32_t word) {
  return rvp_agreement_of(word, rvp_image_word(search->image, file, address),
                          rvp_image_file(search->image, file)->isa);
}

/* Once the list of clues is full, a word still rules out those tied candidates that lack it. */
static void narrow(struct rvp_search *search, uint64_t pc, uint32_t word) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < search->candidate_count; i++) {
    struct rvp_candidate each = search->candidates[i];
    if (pc - each.bias - each.start < each.end - each.start &&
        compare(search, each.file, pc - each.bias, word) != RVP_OTHER_WORD)
      search->candidates[kept++] = each;
  }
  if (!kept || kept == search->candidate_count) return;
  search->candidate_count = kept;
  search->weighed = 0;
}

void rvp_search_add(struct rvp_search *search, uint64_t pc, uint32_t word) {
  search->has_ended |= word == FENCE_I && !search->space->root &&
                       (search->clue_count >= LEAST ||
                        (search->clue_count && rvp_image_is_contested(search->image, search->pc)));
  if (search->has_ended || !word || pc - search->pc + NEAR >= (uint64_t)2 * NEAR) return;
  if (!search->clue_count && pc - search->pc >= RVP_PAGE_SIZE - search->pc % RVP_PAGE_SIZE) return;
  uint32_t bound = rvp_space_find(search->space, pc).file;
  if (bound != RVP_NONE && bound != search->holder) return;
  if (rvp_is_compressed(word)) word &= 0xffff;
  if (search->clue_count == RVP_MOST_CLUES) {
    search->has_ended = !search->is_tied || search->candidate_count > RVP_MOST_CANDIDATES;
    if (!search->has_ended) narrow(search, pc, word);
    return;
  }
  for (uint32_t i = search->clue_count; i-- > 0;) {
    if (search->clues[i].pc != pc) continue;
    search->has_ended = search->clues[i].word != word; /* Other code has been put there. */
    return;
  }
  uint32_t file = file_at(search, pc);
  if (file != RVP_NONE && file != search->holder) return;
  search->clues[search->clue_count++] = (struct rvp_clue){pc, word};
}

/* How many clues speak for a candidate, or -1 if they rule it out. */
static int score(const struct rvp_search *search, const struct rvp_candidate *candidate) {
  int counts[RVP_OTHER_WORD + 1] = {0};
  for (const struct rvp_clue *clue = search->clues; clue < search->clues + search->clue_count;
       clue++) {
    uint64_t address = clue->pc - candidate->bias;
    if (address - candidate->start >= candidate->end - candidate->start) continue;
    counts[compare(search, candidate->file, address, clue->word)]++;
    if (counts[RVP_OTHER_WORD] * WORDS_FOR_EACH_PATCH > counts[RVP_SAME_WORD]) return -1;
  }
  return counts[RVP_SAME_WORD];
}

struct ranking {
  struct rvp_candidate best;
  int score;
  bool is_tied;
};

/* Of equals, the first stands: a whole file before a function, and a given file before others. */
static void consider(struct rvp_search *search, struct rvp_candidate candidate,
                     struct ranking *ranking) {
  int points = score(search, &candidate);
  if (points < 0) return;
  if (search->candidate_count < RVP_MOST_CANDIDATES)
    search->candidates[search->candidate_count] = candidate;
  search->candidate_count += search->candidate_count <= RVP_MOST_CANDIDATES;
  if (points > ranking->score)
    *ranking = (struct ranking){candidate, points, false};
  else if (points == ranking->score)
    ranking->is_tied |=
        candidate.file != ranking->best.file || candidate.bias != ranking->best.bias;
}

/* The file's code around one of its ranges, up to any wide gap such as that between ROM and RAM. */
static struct rvp_candidate code_around(const struct rvp_ranges *code, uint32_t range) {
  uint32_t first = range, last = range;
  while (first && code->items[first].start - code->items[first - 1].end <= LONGEST_GAP) first--;
  while (last + 1 < code->count &&
         code->items[last + 1].start - code->items[last].end <= LONGEST_GAP)
    last++;
  return (struct rvp_candidate){
      .start = code->items[first].start, .end = code->items[last].end, .is_whole = true};
}

static void try_pages(struct rvp_search *search, uint32_t index, struct ranking *ranking) {
  const struct rvp_image_file *file = rvp_image_file(search->image, index);
  const struct rvp_clue *first = search->clues;
  /* Firmware may map its own code into a process, anywhere. */
  bool is_fixed =
      search->space->root && !file->is_position_independent && !search->matches[index].is_global;
  for (uint32_t i = 0; i < file->code.count; i++) {
    const struct rvp_range *range = &file->code.items[i];
    for (uint64_t address = range->start + (first->pc - range->start) % RVP_PAGE_SIZE;
         address - range->start < range->end - range->start; address += RVP_PAGE_SIZE) {
      uint64_t home = rvp_image_home(search->image, index, address);
      if ((is_fixed && address != first->pc && home != first->pc) ||
          compare(search, index, address, first->word) == RVP_OTHER_WORD)
        continue;
      struct rvp_candidate candidate = code_around(&file->code, i);
      candidate.file = index;
      candidate.bias = first->pc - address;
      /* A copy of a whole file cannot lie across the original. */
      uint64_t size = candidate.end - candidate.start, distance = first->pc - home;
      if (search->space->root || !distance || (distance >= size && -distance >= size))
        consider(search, candidate, ranking);
    }
  }
}

static void try_functions(struct rvp_search *search, uint32_t index, struct ranking *ranking) {
  const struct rvp_image_file *file = rvp_image_file(search->image, index);
  const struct rvp_clue *first = search->clues;
  for (uint32_t i = 0; i < file->symbol_count; i++) {
    const struct rvp_symbol *symbol = rvp_image_symbol(search->image, file->first_symbol + i);
    if (!symbol->is_inner && compare(search, index, symbol->address, first->word) != RVP_OTHER_WORD)
      consider(search,
               (struct rvp_candidate){index, first->pc - symbol->address, symbol->address,
                                      symbol->address + symbol->size, false},
               ranking);
  }
}

static struct ranking rank(struct rvp_search *search) {
  struct ranking ranking = {.score = -1};
  uint32_t listed = search->candidate_count, files = rvp_image_file_count(search->image);
  search->candidate_count = 0;
  search->weighed = search->clue_count;
  if (listed <= RVP_MOST_CANDIDATES) {
    for (uint32_t i = 0; i < listed; i++) consider(search, search->candidates[i], &ranking);
    return ranking;
  }
  for (uint32_t file = 0; file < files; file++) {
    /* Another build of the same firmware has much of its code, elsewhere. */
    bool is_other_build =
        !search->space->root && !rvp_image_is_contested(search->image, search->pc) &&
        ((file == search->holder && rvp_space_find(search->space, search->pc).file == RVP_NONE) ||
         rvp_elf_match_verdict(&search->matches[file]) == RVP_ELF_WRONG);
    /* Nor does a file that has run move by way of code that no ELF has. That is another program. */
    is_other_build |= !search->space->root && !search->may_be_copy && search->holder == RVP_NONE &&
                      search->matches[file].ran;
    if (is_other_build || rvp_image_file(search->image, file)->is_twin) continue;
    try_pages(search, file, &ranking);
    if (search->may_be_copy && !rvp_image_file(search->image, file)->is_offered)
      try_functions(search, file, &ranking);
  }
  return ranking;
}

static struct rvp_binding binding_of(const struct rvp_search *search,
                                     const struct rvp_candidate *candidate) {
  uint64_t pc = search->clues[0].pc;
  return (struct rvp_binding){candidate->start + candidate->bias,
                              candidate->end - candidate->start,
                              rvp_image_home(search->image, candidate->file, pc - candidate->bias) -
                                  pc,
                              candidate->file,
                              candidate->is_whole,
                              false,
                              !search->space->root && rvp_image_is_contested(search->image, pc)};
}

/* Whether so few words will do, since something else speaks for the candidate. */
static bool is_expected(const struct rvp_search *search, const struct ranking *ranking) {
  const struct rvp_space *space = search->space;
  struct rvp_binding binding = binding_of(search, &ranking->best);
  const struct rvp_image_file *file = rvp_image_file(search->image, binding.file);
  if (ranking->is_tied) return false;
  for (uint32_t i = 0; i < space->count; i++) /* It was copied along with its neighbours. */
    if (space->bindings[i].shift == binding.shift) return true;
  if (!file->is_offered && (!ranking->best.bias || !binding.shift)) return true;
  /* All that a signal runs of the vDSO is one instruction and an ecall. */
  return space->root && file->is_library && ranking->score > 0 &&
         rvp_image_place(search->image, search->clues[0].pc + binding.shift).is_entry;
}

static int enough_for(const struct rvp_search *search, const struct rvp_candidate *candidate) {
  if (search->space->root &&
      !rvp_image_file(search->image, candidate->file)->is_position_independent)
    return ENOUGH_IF_STATIC;
  return search->space->root && search->matches[candidate->file].ran ? LEAST : ENOUGH;
}

/* A process's code that mostly differs from its file is another file's, and no patch. */
static void doubt_holder(struct rvp_search *search) {
  struct rvp_binding binding = rvp_space_find(search->space, search->pc);
  uint32_t compared = 0, differing = 0;
  for (const struct rvp_clue *clue = search->clues; clue < search->clues + search->clue_count;
       clue++) {
    struct rvp_place place = rvp_image_place(search->image, clue->pc + binding.shift);
    compared += rvp_binding_holds(&binding, clue->pc);
    differing += rvp_binding_holds(&binding, clue->pc) &&
                 rvp_agreement_of(clue->word, place.word, place.isa) == RVP_OTHER_WORD;
  }
  if (differing >= LEAST / 2 && differing * 2 >= compared) rvp_space_unbind(search->space, binding);
}

bool rvp_search_conclude(struct rvp_search *search, enum rvp_urgency urgency) {
  bool is_final = urgency == RVP_FINAL || search->has_ended;
  bool is_due = is_final || (urgency == RVP_HURRIED && !search->was_hurried);
  search->was_hurried |= is_due;
  /* A search of every file is repeated only each time that the clues have doubled. */
  bool is_listed = search->candidate_count <= RVP_MOST_CANDIDATES;
  if (!is_due && search->clue_count <= search->weighed * (is_listed ? 1 : 2)) return false;
  struct ranking ranking = search->clue_count ? rank(search) : (struct ranking){.score = -1};
  search->is_tied = ranking.is_tied;
  bool is_found = ranking.score >= 0 && (is_final || !ranking.is_tied) &&
                  (search->was_hurried ? ranking.score >= LEAST || is_expected(search, &ranking)
                                       : ranking.score >= enough_for(search, &ranking.best));
  bool is_held =
      search->holder != RVP_NONE && rvp_space_find(search->space, search->pc).file != RVP_NONE;
  if (is_found) {
    rvp_space_bind(search->space, binding_of(search, &ranking.best));
  } else if (is_final || (ranking.score < 0 &&
                          search->clue_count >= (is_held && !search->was_hurried ? ENOUGH : 1))) {
    search->is_tied = false;
    if (is_held) doubt_holder(search);
    ++*rvp_space_failures(search->space, search->pc);
  } else {
    return false;
  }
  return true;
}
