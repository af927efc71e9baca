// References are copied in pieces, and by functions that are reached through pointers: into an old
// object, into memory from malloc, and into a static buffer.
// ENV: ROOTLE_VERIFY=1
// OPT: O0 O2 O3
// VARIANT: plain
// VARIANT: debug -g
// MANAGED: inputs/generic.c
// STDOUT: ...
// STDOUT: done
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <string.h>
#include <strings.h>

enum { COUNT = 40, BYTES = COUNT * sizeof(List) };

typedef uint16_t __attribute__((may_alias)) Quarter;
typedef uint32_t __attribute__((may_alias)) Half;
typedef uint64_t __attribute__((may_alias)) Word;
typedef double __attribute__((may_alias)) Real;
typedef void *Copier(void *, const void *, size_t);

void swap_bytes(void *left, void *right, size_t bytes);
void copy_pointers(void *to, void *from, size_t bytes);
void put_byte(void *place, unsigned char byte);

#define WAY(name) NOINLINE static void name(void *to, void *from, size_t bytes)
#define BY(Type) \
  WAY(by_##Type) { for (size_t i = 0; i < bytes / sizeof(Type); i++) ((Type *)to)[i] = ((Type *)from)[i]; }

BY(char) BY(Quarter) BY(Half) BY(Word) BY(Real)

WAY(backwards) { while (bytes--) ((char *)to)[bytes] = ((char *)from)[bytes]; }
WAY(three_and_five) {
  for (size_t i = 0; i < bytes; i += 8) memcpy(to + i + 3, from + i + 3, 5), memcpy(to + i, from + i, 3);
}
WAY(joined) {
  for (size_t i = 0; i < bytes / 8; i++) ((Word *)to)[i] = ((Half *)from)[2 * i] + ((Word)((Half *)from)[2 * i + 1] << 32);
}
WAY(exclusive_or) {
  for (Word *left = to, *right = from; bytes; bytes -= 8, left++, right++) *left ^= *right, *right ^= *left, *left ^= *right;
}
WAY(byte_by_call) { for (size_t i = 0; i < bytes; i++) put_byte(to + i, ((unsigned char *)from)[i]); }
WAY(by_mempcpy) { mempcpy(to, from, bytes); }
WAY(by_bcopy) { bcopy(from, to, bytes); }

static Copier *volatile copier = memcpy;
WAY(by_pointer) { copier(to, from, bytes); }
WAY(by_dlsym) { ((Copier *)dlsym(RTLD_DEFAULT, "memmove"))(to, from, bytes); }

NOINLINE static void copy_into(void *to, void (*way)(void *, void *, size_t)) {
  List ROOTLE_GC *young = rootle_alloc_array(0, 0, COUNT);
  for (long i = 0; i < COUNT; i++) young[i] = cons(i, 0);
  way(to, (void *)young, BYTES);
}

NOINLINE static void check(List *lists) {
  rootle_collect_minor();
  count_to(1000);
  for (long i = 0; i < COUNT; i++) CHECK(lists[i]->value == i);
  memset(lists, 0, BYTES);
}

static _Alignas(8) char buffer[BYTES];
static void *volatile cursor = buffer;

NOINLINE static void try(const char *name, void (*way)(void *, void *, size_t)) {
  puts(name), fflush(stdout);
  void *places[] = {(void *)rootle_alloc_array(0, 0, COUNT), calloc(1, BYTES), cursor};
  for (int i = 0; i < 3; i++) {
    rootle_collect();
    copy_into(places[i], way);
    check(places[i]);
  }
  free(places[1]);
}
#define TRY(way) try(#way, way)

// The same with no cast, so that nothing is pinned, and with halves held across a collection.
NOINLINE static void within_the_heap(void) {
  List ROOTLE_GC *old = rootle_alloc_array(0, 0, COUNT);
  rootle_collect();
  old[0] = count_to(3);
  char ROOTLE_GC *first = (char ROOTLE_GC *)old, *last = (char ROOTLE_GC *)(old + COUNT - 1);
  for (volatile int i = 0; i < 8; i++) last[i] = first[i], first[i] = 0;
  rootle_collect_minor();
  CHECK(sum(old[COUNT - 1]) == 6);

  Half low = ((Half ROOTLE_GC *)last)[0], high = ((Half ROOTLE_GC *)last)[1];
  old[COUNT - 1] = 0;
  rootle_collect();
  ((Half ROOTLE_GC *)first)[0] = low, ((Half ROOTLE_GC *)first)[1] = high;
  count_to(1000);
  CHECK(sum(old[0]) == 6);
}

int main(void) {
  rootle_init(NULL);
  TRY(by_char), TRY(by_Quarter), TRY(by_Half), TRY(by_Word), TRY(by_Real);
  TRY(backwards), TRY(three_and_five), TRY(joined), TRY(exclusive_or), TRY(byte_by_call);
  TRY(swap_bytes), TRY(copy_pointers), TRY(by_mempcpy), TRY(by_bcopy), TRY(by_pointer), TRY(by_dlsym);
  within_the_heap();
  puts("done");
}
