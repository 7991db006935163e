enum { LIMIT = 50 };

static char is_composite[LIMIT];

__attribute__((noinline)) static void strike_multiples(int prime) {
  for (int n = 2 * prime; n < LIMIT; n += prime) is_composite[n] = 1;
}

int main(void) {
  int primes = 0;
  for (int n = 2; n < LIMIT; n++) {
    if (is_composite[n]) continue;
    strike_multiples(n);
    primes++;
  }
  return primes;
}
