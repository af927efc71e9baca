// Buffers of bytes and of words are given references through pointers that hide where they lead.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// VARIANT: plain
// VARIANT: debug -g
// MANAGED: inputs/cursor.c
// STDOUT: done
#include "check.h"
#include <sys/mman.h>

void push(char **cursor, List list);

NOINLINE static void fill_and_check(void *buffer) {
  char *cursor = buffer;
  for (int i = 1; i <= 4; i++) push(&cursor, count_to(i));
  rootle_collect();
  for (int i = 1; i <= 4; i++) CHECK(sum(((List *)buffer)[i - 1]) == i * (i + 1) / 2);
}

static _Alignas(8) char bytes[64];
static _Thread_local uint64_t words[8];
static struct { List first; _Alignas(8) char rest[64]; } mixed;

NOINLINE static void on_the_stack(int length) {
  _Alignas(8) char small[32], large[4096], variable[length];
  uint64_t numbers[4];
  struct { List first; size_t top; _Alignas(8) char rest[32]; } arena = {count_to(5)};
  void *volatile buffers[] = {small, large + 512, variable, numbers, arena.rest};
  for (int i = 0; i < 5; i++) fill_and_check(buffers[i]);
  CHECK(sum(arena.first) == 15);
}

// Buffers whose scopes do not meet share a place. One that is still in scope must not.
NOINLINE static void in_turn(int times) {
  _Alignas(8) char outer[32];
  fill_and_check(outer);
  while (times--) {
    { _Alignas(8) char first[32]; fill_and_check(first); }
    { _Alignas(8) char second[32]; fill_and_check(second); }
  }
  CHECK(sum(((List *)outer)[3]) == 10);
}

NOINLINE static void grown_by_realloc(void) {
  List *lists = NULL;
  for (int count = 1; count <= 40; count++) {
    lists = realloc(lists, count * sizeof(List) * 1000);
    lists[count - 1] = cons(count, 0);
  }
  rootle_collect();
  for (int i = 0; i < 40; i++) CHECK(lists[i]->value == i + 1);
  free(lists);
}

int main(int one, char **arguments) {
  rootle_init(NULL);
  fill_and_check(bytes), fill_and_check(words), fill_and_check(mixed.rest);
  fill_and_check(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  on_the_stack(31 + one);
  in_turn(1 + one);
  grown_by_realloc();
  puts("done");
}
