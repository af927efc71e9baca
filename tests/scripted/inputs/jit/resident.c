// A module of threads.c's that stays throughout.
#include <unistd.h>

#include "check.h"

extern _Thread_local long of_host;
_Thread_local List list;

long renew(long length) {
  list = count_to(length);
  rootle_poll();
  return sum(list) + of_host;
}

long wait_for(long file) {
  List held = count_to(10);
  char byte;
  CHECK(read((int)file, &byte, 1) == 1);
  return sum(held);
}

long imported_read(long unused) { return (long)read; }
