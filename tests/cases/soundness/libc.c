// The C library gets heap memory, returns pointers into it, blocks on it, and calls back.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: alpha,beta
// STDOUT: alpha,beta
#define _GNU_SOURCE
#include "check.h"
#include <string.h>
#include <unistd.h>

static char ROOTLE_GC *new_text(const char *source) {
  char ROOTLE_GC *text = rootle_alloc(strlen(source) + 1, 0);
  strcpy((char *)text, source);
  return text;
}

static int compare_longs(const void *left, const void *right) {
  count_to(1);
  return (*(long *)left > *(long *)right) - (*(long *)left < *(long *)right);
}

NOINLINE static void sorts_numbers(void) {
  long ROOTLE_GC *numbers = rootle_alloc(20 * sizeof(long), 0);
  for (int i = 0; i < 20; i++) numbers[i] = i * 7 % 20;
  qsort((void *)numbers, 20, sizeof(long), compare_longs);
  for (int i = 0; i < 20; i++) CHECK(numbers[i] == i);
  long *found = bsearch(&(long){13}, (void *)numbers, 20, sizeof(long), compare_longs);
  rootle_collect();
  CHECK(*found == 13 && found == (long *)numbers + 13);
}

static int compare_lists(const void *left, const void *right) {
  count_to(1);
  return (*(List *)left)->value - (*(List *)right)->value;
}

static int compare_in_direction(const void *left, const void *right, void *direction) {
  return *(int *)direction * compare_lists(left, right);
}

// Above 1,024 bytes, glibc merges through a buffer from malloc, which nothing scans.
NOINLINE static void sorts_references(void) {
  enum { COUNT = 150 };
  List ROOTLE_GC *in_heap = rootle_alloc_array(0, 0, COUNT);
  List on_stack[COUNT];
  for (int i = 0; i < COUNT; i++) in_heap[i] = cons(i * 7 % COUNT, 0);
  qsort((void *)in_heap, COUNT, sizeof(List), compare_lists);
  for (int i = 0; i < COUNT; i++) CHECK((on_stack[i] = in_heap[i])->value == i);
  qsort_r(on_stack, COUNT, sizeof(List), compare_in_direction, &(int){-1});
  for (int i = 0; i < COUNT; i++) CHECK(on_stack[i] == in_heap[COUNT - 1 - i]);
}

NOINLINE static void points_into_text(void) {
  char ROOTLE_GC *text = new_text("alpha,beta");
  puts((char *)text);
  printf("%s\n", text);
  char *comma = strchr((char *)new_text("x,y"), ','), *rest;
  CHECK(strtol((char *)new_text("12 left"), &rest, 10) == 12);
  char *first = strtok((char *)text, ",");
  text = 0;
  rootle_collect();
  CHECK(!strcmp(first, "alpha") && !strcmp(strtok(NULL, ","), "beta"));
  CHECK(!strcmp(comma, ",y") && !strcmp(rest, " left"));
}

NOINLINE static void reads_and_writes(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  char ROOTLE_GC *buffer = rootle_alloc(16, 0);
  CHECK(write(ends[1], (char *)new_text("piped"), 6) == 6);
  CHECK(read(ends[0], (char *)buffer, 16) == 6);
  rootle_collect();
  CHECK(!strcmp((char *)buffer, "piped"));
}

int main(void) {
  rootle_init(NULL);
  sorts_numbers();
  sorts_references();
  points_into_text();
  reads_and_writes();
}
