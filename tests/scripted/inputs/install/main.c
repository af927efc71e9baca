// Exits with 0 only if a collection moved objects and the list in the other file survived.
#include <rootle.h>
#include <stdio.h>

long sum_after_collecting(long length);

int main(void) {
  rootle_init(NULL);
  printf("%ld\n", sum_after_collecting(LENGTH));
  return rootle_stat("collections") == 0 || rootle_stat("objects_moved") == 0;
}
