// A thread that waits in libc holds up no collection, and its call acts as it would without Rootle:
// no EINTR, no short write, errno intact. The calls come from managed code, and from plain C.
// MANAGED: inputs/waits.c
// FOREIGN: inputs/waits.c -D_FORTIFY_SOURCE=2
// OPT: O2
// VARIANT: pie
// VARIANT: no-pie -no-pie
// VARIANT: static -static
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// TIMEOUT: 30
// STDOUT: 25 25
#include "check.h"

int wait_in_managed_code(void), wait_in_plain_c(void);

int main(void) {
  rootle_init(NULL);
  printf("%d %d\n", wait_in_managed_code(), wait_in_plain_c());
}
