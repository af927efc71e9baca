// Counted loops run in strips with a poll between them, and still count right at every edge.
// OPT: O1 O2 O3
// ENV: ROOTLE_VERIFY=1
// STDOUT: done
#include "check.h"
#include <limits.h>

static volatile long iterations;

#define LOOP(name, Type, test, step)                          \
  NOINLINE static long name(Type start, Type end) {           \
    iterations = 0;                                           \
    _Pragma("nounroll") for (Type i = start; test; i += step) \
      iterations++;                                           \
    return iterations;                                        \
  }

LOOP(below, int, i < end, 1)
LOOP(up_to, long, i <= end, 3)
LOOP(wrapping, unsigned, i != end, 1)
LOOP(down, int, i > end, -2)
LOOP(down_to, unsigned long, i >= end, -1)
LOOP(pointer, char ROOTLE_GC *, i < end, 2)

NOINLINE static long vectorised(int ROOTLE_GC *numbers, long count) {
  long total = 0;
  for (long i = 0; i < count; i++) total += numbers[i];
  return total;
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(3);
  int ROOTLE_GC *numbers = rootle_alloc(100000 * sizeof(int), 0);
  for (int i = 0; i < 100000; i++) numbers[i] = i;
  rootle_collect();
  static const int counts[] = {1, 2, 4095, 4096, 4097, 8191, 8192, 8193, 32768, 65537, 100000};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    long n = counts[i];
    CHECK(below(INT_MAX - n, INT_MAX) == n && below(-n, n) == 2 * n && below(n, -n) == 0);
    CHECK(up_to(-5, 3 * n - 6) == n && up_to(LONG_MIN, LONG_MIN + 3 * n - 3) == n);
    CHECK(wrapping(-n, 7) == n + 7 && down(n, -n) == n && down_to(n, 1) == n);
    CHECK(pointer((char ROOTLE_GC *)numbers, (char ROOTLE_GC *)numbers + 2 * n - 1) == n);
    CHECK(vectorised(numbers, n) == n * (n - 1) / 2);
  }
  CHECK(sum(kept) == 6);
  puts("done");
}
