#include "cli/cause_text.h"

#include <string.h>

#include "profile/number.h"

char rvp_cause_letter(enum rvp_cycle_cause cause) {
  static const char letters[RVP_CYCLE_CAUSES + 1] = ".BJLSUMDFVYTZ?";
  return letters[cause];
}

struct rvp_cause_text rvp_cause_bar(const struct rvp_by_cause *by, unsigned width) {
  struct rvp_cause_text bar = {"["};
  uint64_t whole = 0, sum = 0, drawn = 0;
  for (unsigned cause = 0; cause < RVP_CYCLE_CAUSES; cause++) whole += by->cycles[cause];
  for (unsigned cause = 0; cause < RVP_CYCLE_CAUSES; cause++) {
    sum += by->cycles[cause];
    uint64_t end = (rvp_share_of(2 * (uint64_t)width, sum, whole) + 1) / 2;
    while (drawn < end) bar.text[++drawn] = rvp_cause_letter(cause);
  }
  bar.text[drawn + 1] = ']';
  return bar;
}

struct rvp_cause_text rvp_stall_list(struct rvp_by_cause by) {
  struct rvp_cause_text list = {""};
  char *at = list.text;
  for (enum rvp_cycle_cause cause; (cause = rvp_main_stall(&by)); by.cycles[cause] = 0) {
    at = stpcpy(stpcpy(at, at > list.text ? ", " : ""), rvp_cycle_cause_names[cause]);
    at = rvp_put_decimal(stpcpy(at, " "), by.cycles[cause]);
  }
  return list;
}
