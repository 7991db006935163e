/* The corpus's calls.c, ROUNDS times over. It prints nothing, since waiting for the console would
 * dilute its calls with a cheap loop. */
#include "board.h"

#define board_print(text) ((void)(text))
#define main one_round
#include "calls.c"
#undef main

int main(void) {
  for (volatile int i = 0; i < ROUNDS; i++) one_round(); /* Unrolled, it would grow the tree. */
  return 0;
}
