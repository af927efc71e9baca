// A struct passed by value stays a root in a realigned frame that passes arguments on the stack.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 38
#include "check.h"

typedef struct { List lists[3]; } Three;

NOINLINE long collect(char *buffer, long a, long b, long c, long d, long e, long f, long g, long h, long i) {
  rootle_collect();
  __asm__ volatile("" : : "r"(buffer));
  return a + b + c + d + e + f + g + h + i;
}

NOINLINE long hold(Three three, int index) {
  _Alignas(64) char buffer[64];
  long total = collect(buffer, 0, 0, 1, 2, 3, 4, 5, 6, 7);
  for (int i = 0; i < index; i++) total += sum(three.lists[i]);
  return total;
}

int main(int one, char **words) {
  rootle_init(NULL);
  printf("%ld\n", hold((Three){{count_to(1), count_to(2), count_to(3)}}, 2 + one));
}
