// Has a definition for each kind of section, and some that nothing uses.
#include "check.h"

long ROOTLE_GC *box;
long counter = 40, unused_data = 1, unused_zeros[4];
const long steps[] = {1, 1}, unused_constants[] = {1, 2};
long *const addresses[] = {&counter};
const uintptr_t address_as_number = (uintptr_t)&counter;
_Thread_local long local_data = 1, local_zero;

long unused_function(long number) { return 3 * number; }

NOINLINE void add(const volatile long *step) {
  volatile char buffer[32] = {0};
  rootle_collect();
  *box += *step + buffer[*step];
}

int main(void) {
  rootle_init(NULL);
  box = rootle_alloc(sizeof(long), 0);
  *box = **(long *const volatile *)addresses + local_zero;
  CHECK(*(const volatile uintptr_t *)&address_as_number == (uintptr_t)&counter);
  add(&steps[1]);
  add(&local_data);
  printf("%ld\n", *box);
}
