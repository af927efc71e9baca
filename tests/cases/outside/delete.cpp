// Each form of operator delete ends the notes in its memory, and so does the end of an exception.
// FOREIGN: inputs/store.c
// VARIANT: dynamic
// VARIANT: static -static
// FLAGS: -std=c++17 -fsized-deallocation
// STDOUT: done
#include "inputs/watch.h"
#include <new>

struct Error {
  long words[8];
};

static void *filled(void *memory) {
  fill(memory, 0, 8);
  CHECK(is_filled(memory, 8) && living() == 8);
  return memory;
}

int main() {
  CHECK(rootle_init(NULL) == 0);
  const std::align_val_t aligned{64};
  operator delete(filled(operator new(64)));
  operator delete(filled(operator new(64)), 64);
  operator delete[](filled(operator new[](64)));
  operator delete(filled(operator new(64, aligned)), aligned);
  operator delete[](filled(operator new[](64, aligned)), 64, aligned);
  try {
    throw Error{};
  } catch (Error &error) {
    filled(error.words);
  }
  CHECK(living() == 0);
  puts("done");
}
