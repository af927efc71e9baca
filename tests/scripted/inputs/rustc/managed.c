#include "check.h"

long through_rust(long (*callback)(long), long n);

static long triangle(long n) { return sum(count_to(n)); }

long managed_main(void) {
  rootle_init(NULL);
  List kept = count_to(10);
  long inner = through_rust(triangle, 4);
  return 100 * inner + sum(kept);
}
