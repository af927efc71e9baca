// Notes end when memory is freed and follow it when it moves, however the allocator is linked or called.
// FOREIGN: inputs/store.c
// VARIANT: dynamic
// VARIANT: fixed -no-pie -fno-pic
// VARIANT: static -static
// ENV: ROOTLE_VERIFY=1
// STDOUT: done
#define _GNU_SOURCE
#include "inputs/watch.h"
#include <errno.h>
#include <sys/mman.h>

enum { MIB = 1 << 20 };
static void (*volatile release)(void *) = free;

static void freeing(void) {
  void *kept = malloc(80), *small = malloc(80), *big = malloc(MIB);
  fill(kept, 0, 10);
  fill(small, 0, 10);
  fill(big, 0, MIB / 8);
  CHECK(is_filled(small, 10) && is_filled(big, MIB / 8) && living() == 20 + MIB / 8);
  release(small);
  free(big);
  CHECK(living() == 10 && is_filled(kept, 10));
  free(kept);
  CHECK(living() == 0);
}

static void *resized(void *words, long count) {
  void *moved = count % 2 ? realloc(words, 8 * count) : reallocarray(words, count, 8);
  CHECK(moved);
  return moved;
}

static void resizing(void) {
  void *words = NULL;
  for (long count = 1; count <= 100000; count++) {
    words = resized(words, count);
    fill(words, count - 1, count);
  }
  CHECK(is_filled(words, 100000) && living() == 100000);
  static volatile size_t absurd = SIZE_MAX / 2;
  CHECK(!realloc(words, absurd) && errno == ENOMEM && !reallocarray(words, absurd, 8) && living() == 100000);
  for (long count = 99001; count > 0; count /= 3) {
    words = resized(words, count);
    CHECK(is_filled(words, count) && living() == count);
  }
  free(words);
  CHECK(living() == 0);
}

static char *map(size_t bytes) {
  char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED);
  return start;
}

static void mapping(void) {
  char *target = map(4L * MIB), *first = map(2L * MIB);
  fill(first, 0, MIB / 8);
  // The second half of the mapping is in the way.
  char *second = mremap(first, MIB, 3L * MIB, MREMAP_MAYMOVE);
  CHECK(second != MAP_FAILED && second != first && is_filled(second, MIB / 8));
  CHECK(mremap(second, 3L * MIB, MIB, MREMAP_MAYMOVE | MREMAP_FIXED, target + 1) == MAP_FAILED && errno == EINVAL);
  CHECK(mremap(second, 3L * MIB, MIB / 2, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
  CHECK(is_filled(target, MIB / 16) && living() == MIB / 16);
  CHECK(munmap(target + 1, MIB) == -1 && living() == MIB / 16);
  CHECK(munmap(target, 4L * MIB) == 0 && living() == 0);
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  freeing();
  resizing();
  mapping();
  puts("done");
}
