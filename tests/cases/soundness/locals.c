// Locals that stay in memory are roots: address-taken ones, arrays, structs, VLAs and alloca.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: done
#include "check.h"
#include <alloca.h>
#include <string.h>

NOINLINE static void push(List *list, long value) { *list = cons(value, *list); }

NOINLINE static void fill(List *lists, int count) {
  for (int i = 0; i < count; i++) lists[i] = count_to(i + 1);
}

NOINLINE static void check_filled(List *lists, int count) {
  rootle_collect();
  for (int i = 0; i < count; i++) CHECK(sum(lists[i]) == (i + 1) * (i + 2) / 2);
}

// Leaves stale addresses where the next call's uninitialised variables will be.
NOINLINE static void litter(void) {
  volatile uintptr_t words[512];
  for (int i = 0; i < 512; i++) words[i] = (uintptr_t)cons(0, 0) + 3;
}

NOINLINE static void address_taken(void) {
  List list = 0;
  push(&list, 1);
  uintptr_t before = (uintptr_t)list;
  rootle_collect();
  CHECK((uintptr_t)list != before);
  push(&list, 2);
  CHECK(sum(list) == 3);
}

NOINLINE static void arrays(void) {
  List row[7], grid[3][4];
  _Alignas(128) List aligned[3];
  fill(row, 7);
  fill(aligned, 3);
  for (int i = 0; i < 3; i++) fill(grid[i], 4);
  check_filled(row, 7);
  check_filled(aligned, 3);
  for (int i = 0; i < 3; i++) check_filled(grid[i], 4);
}

NOINLINE static void structs(int count) {
  struct {
    char tag;
    List pair[2];
    double weight;
    long ROOTLE_GC *interior;
  } entries[5];
  for (int i = 0; i < count; i++) {
    fill(entries[i].pair, 2);
    entries[i].weight = i;
    entries[i].interior = &entries[i].pair[1]->value;
  }
  for (int i = 0; i < count; i++) {
    check_filled(entries[i].pair, 2);
    CHECK(entries[i].weight == i && entries[i].interior == &entries[i].pair[1]->value);
  }
}

NOINLINE static void packed(int count) {
  struct __attribute__((packed)) {
    char tag;
    List list;
  } entries[4];
  for (int i = 0; i < count; i++) entries[i].list = count_to(i);
  rootle_collect();
  for (int i = 0; i < count; i++) CHECK(sum(entries[i].list) == i * (i + 1) / 2);
}

NOINLINE static void variable_length(int count) {
  List outside = count_to(4);
  for (int length = 1; length <= count; length++) {
    List lists[length];
    fill(lists, length);
    check_filled(lists, length);
  }
  CHECK(sum(outside) == 10);
}

NOINLINE static void untyped(int count) {
  List *dynamic = alloca(count * sizeof(List)), *fixed = alloca(3 * sizeof(List));
  fill(dynamic, count);
  fill(fixed, 3);
  check_filled(dynamic, count);
  check_filled(fixed, 3);
}

NOINLINE static void bytes(void) {
  _Alignas(8) char buffer[4 * sizeof(List)];
  List list = count_to(3);
  memcpy(buffer + 8, &list, sizeof list);
  list = 0;
  rootle_collect();
  memcpy(&list, buffer + 8, sizeof list);
  CHECK(sum(list) == 6);
}

NOINLINE static void scribble(long *words) { memset(words, 0x55, 6 * sizeof *words); }

// LLVM would give both variables one slot.
NOINLINE static void scopes(void) {
  for (int round = 0; round < 3; round++) {
    {
      List lists[6];
      fill(lists, 6);
      check_filled(lists, 6);
    }
    {
      long words[6];
      scribble(words);
      rootle_collect();
      CHECK(words[5] == 0x5555555555555555);
    }
  }
}

NOINLINE static void others(void) {
  volatile List kept = count_to(3);
  List *literal = (List[]){count_to(1), count_to(2)};
  check_filled(literal, 2);
  CHECK(sum(kept) == 6);
}

int main(int one, char **words) {
  rootle_init(NULL);
  litter(), address_taken();
  litter(), arrays();
  structs(4 + one);
  packed(3 + one);
  litter(), variable_length(5 + one);
  untyped(4 + one);
  bytes();
  scopes();
  others();
  puts("done");
}
