#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image/demangle.h"

static void expect(const char *symbol, const char *full, const char *bare) {
  char *spelt[] = {rvp_demangle(symbol), rvp_demangle_bare(symbol)};
  assert_string_equal(spelt[0], full);
  assert_string_equal(spelt[1], bare);
  free(spelt[0]);
  free(spelt[1]);
}

static void cxx_names(void **state) {
  (void)state;
  expect("_ZNK3geo3Box4areaEi", "geo::Box::area(int) const", "geo::Box::area");
  expect("_Z5twiceIiET_S0_", "int twice<int>(int)", "twice<int>");
  expect("_ZL4stepi.constprop.0", "step(int) [clone .constprop.0]", "step");
}

static void rust_names_in_both_schemes(void **state) {
  (void)state;
  expect("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write", "core::fmt::write");
  expect("_ZN3app15Ring$LT$u32$GT$3pop17h0123456789abcdefE", "app::Ring<u32>::pop",
         "app::Ring<u32>::pop");
  expect("_RNvNtCs1234_3app4uart4send", "app::uart::send", "app::uart::send");
}

static void other_names_are_unchanged(void **state) {
  (void)state;
  static const char *const names[] = {"main", "f", "i", "", "_Z", "_Reset", "_ZN3geo", "a.part.0"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) expect(names[i], names[i], names[i]);
}

static void a_name_that_doubles_at_each_step_stays_mangled(void **state) {
  (void)state;
  char symbol[512] = "_Z1f1P1A";
  for (const char *step = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *step; step++) {
    size_t used = strlen(symbol);
    (void)snprintf(symbol + used, sizeof symbol - used, "S_IS%c_S%c_E", *step, *step);
  }
  expect(symbol, symbol, "f");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cxx_names),
      cmocka_unit_test(rust_names_in_both_schemes),
      cmocka_unit_test(other_names_are_unchanged),
      cmocka_unit_test(a_name_that_doubles_at_each_step_stays_mangled),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
