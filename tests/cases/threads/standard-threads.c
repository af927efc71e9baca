// std::thread and the C++ library's locks, futures and streams hold up no collection.
// FOREIGN: inputs/standard-threads.cpp -std=c++20
// OPT: O2
// VARIANT: dynamic
// VARIANT: static -static
// FLAGS: -pthread -lstdc++
// ENV: ROOTLE_VERIFY=1
// TIMEOUT: 30
// STDOUT: 9
#include "check.h"

int wait_in_foreign_code(void);

void holding_references(void (*body)(void *), void *argument) {
  CHECK(rootle_thread_attach() == 0);
  List kept = count_to(10);
  body(argument);
  CHECK(sum(kept) == 55);
  rootle_thread_detach();
}

int main(void) {
  rootle_init(NULL);
  printf("%d\n", wait_in_foreign_code());
}
