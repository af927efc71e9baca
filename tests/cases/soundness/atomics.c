// clang makes atomic operations on references into operations on integers.
// ENV: ROOTLE_STRESS=3 ROOTLE_VERIFY=1
// FLAGS: -pthread
// STDOUT: done
#include "check.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 3, PUSHES = 60 };

static _Atomic(List) global_top, swapped;
static List ROOTLE_GC *heap_top;

static void *work(void *unused) {
  rootle_thread_attach();
  for (long i = 1; i <= PUSHES; i++) {
    List top = atomic_load(&global_top), cell;
    do cell = cons(i, top);
    while (!atomic_compare_exchange_weak(&global_top, &top, cell));

    cell = cons(i, 0);
    do cell->next = top = __atomic_load_n(heap_top, __ATOMIC_ACQUIRE);
    while (!__sync_bool_compare_and_swap(heap_top, top, cell));

    List old = atomic_exchange(&swapped, count_to(2));
    count_to(3);
    CHECK(sum(old) == 3);
  }
  rootle_thread_detach();
  return NULL;
}

int main(void) {
  rootle_init(NULL);
  heap_top = rootle_alloc_array(0, 0, 1);
  atomic_store(&swapped, count_to(2));
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  CHECK(sum(global_top) == THREADS * PUSHES * (PUSHES + 1) / 2 && sum(*heap_top) == sum(global_top));
  puts("done");
}
