// An array of references grows by realloc. Scripted tests also run this on other allocators.
// FOREIGN: inputs/store.c
// STDOUT: done
#include "inputs/watch.h"

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  void *words = NULL;
  for (long count = 100; count <= 3000; count += 100) {
    void *moved = realloc(words, 8 * count);
    CHECK(moved);
    words = moved;
    fill(words, count - 100, count);
    CHECK(is_filled(words, count) && living() == count);
  }
  free(words);
  puts("done");
}
