#include "check.h"

List keep_reference(List list);
long keep_integer(long integer);

static List global;

int main(void) {
  rootle_init(NULL);
  List list = keep_reference(count_to(10));

  // An integer that looks like a reference must not be rewritten.
  global = count_to(10);
  long address = *(volatile long *)&global;
  CHECK(keep_integer(address) == address);
  printf("%ld %ld\n", sum(list), sum(global));
}
