// No kind of collection raises a floating-point flag.
// FLAGS: -lm
// ENV: ROOTLE_MAX_HEAP=12m ROOTLE_LOG=1 ROOTLE_TRACE=trace.json
// STDERR: rootle: collection 1
// STDOUT: 0
#include "check.h"
#include <fenv.h>

int main(void) {
  feclearexcept(FE_ALL_EXCEPT);
  rootle_init(NULL);
  for (long length = 1; length < 400000; length += length / 2 + 1) {
    CHECK(sum(count_to(length)) == length * (length + 1) / 2);
    length % 2 ? rootle_collect() : rootle_collect_minor();
  }
  printf("%d\n", fetestexcept(FE_ALL_EXCEPT));
}
