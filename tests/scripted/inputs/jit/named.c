// A program for the JIT, whose frames are to be named.
#include <unistd.h>

#include "check.h"

long level = 3;

static NOINLINE void show_sum(List list) {
  rootle_print_backtrace();
  printf("%d %ld\n", getpid(), sum(list));
}

int main(void) {
  rootle_init(NULL);
  show_sum(count_to(level));
}
