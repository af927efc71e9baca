// A list survives collections while it is built.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 55
#include "check.h"

int main(void) {
  rootle_init(NULL);
  printf("%ld\n", sum(count_to(10)));
}
