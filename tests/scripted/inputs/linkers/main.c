// Roots in the frames and globals of two managed objects, with libc's frames between them.
#include "check.h"

long sort_and_sum(void);

static List global;

int main(void) {
  rootle_init(NULL);
  List local = count_to(10);
  global = count_to(4);
  long other = sort_and_sum();
  printf("%ld %ld %ld\n", sum(local), sum(global), other);
}
