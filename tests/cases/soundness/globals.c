// Globals are roots: scalars, aggregates, statics in functions, thread-locals, and another file's.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// MANAGED: inputs/other-globals.c
// FLAGS: -pthread
// STDOUT: done
#include "check.h"
#include <pthread.h>

List scalar;
static List grid[3][5];
static struct { int tag; List list; char name[5]; List pair[2]; } entries[6] = {{1}, {2}};
static struct { long count; List items[100]; } mostly_zero = {7};
static rootle_ref registered;
static _Thread_local List own;
static _Thread_local struct { long count; List lists[2]; } own_struct;

extern List shared[];
extern _Thread_local List shared_own;
void fill_shared(void);

NOINLINE static List remembered(long value) {
  static List all;
  return all = cons(value, all);
}

static void *work(void *length) {
  rootle_thread_attach();
  own = count_to((long)length);
  own_struct.lists[1] = cons(1, own);
  shared_own = cons(2, own);
  count_to(20);
  CHECK(own_struct.lists[1]->next == own && shared_own->next == own);
  long total = sum(own);
  rootle_thread_detach();
  return (void *)total;
}

int main(void) {
  rootle_init(NULL);
  scalar = count_to(3);
  rootle_add_root(&registered);
  registered = count_to(4);
  for (int i = 0; i < 15; i++) grid[i / 5][i % 5] = cons(i, 0);
  for (int i = 0; i < 6; i++) entries[i].pair[1] = cons(i, entries[i].list = cons(i, 0));
  mostly_zero.items[99] = count_to(2);
  remembered(1), remembered(2);
  fill_shared();
  own = count_to(5);

  pthread_t threads[2];
  void *totals[2];
  for (long i = 0; i < 2; i++) pthread_create(&threads[i], NULL, work, (void *)(3 + i));
  for (long i = 0; i < 2; i++) pthread_join(threads[i], &totals[i]);
  CHECK((long)totals[0] == 6 && (long)totals[1] == 10);

  uintptr_t before = (uintptr_t)scalar;
  rootle_collect();
  CHECK((uintptr_t)scalar != before && sum(scalar) == 6 && sum(registered) == 10);
  for (int i = 0; i < 15; i++) CHECK(sum(grid[i / 5][i % 5]) == i);
  for (int i = 0; i < 6; i++) CHECK(sum(entries[i].pair[1]) == 2 * i);
  CHECK(sum(mostly_zero.items[99]) == 3 && sum(remembered(3)) == 6);
  CHECK(sum(shared[3]) == 6 && sum(own) == 15);
  puts("done");
}
