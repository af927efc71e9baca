// References in memory that an object owns are exact, and that memory is released with the object.
// FOREIGN: inputs/owned-vector.c
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=50 ROOTLE_VERIFY=1 ROOTLE_WORKERS=2
// STDOUT: 1 released after its finalizer
#include "inputs/owned-vector.h"

typedef void Push(Vector ROOTLE_GC *, rootle_ref);
static rootle_layout layout;
static long released, finalized;

static void trace(void *part, size_t bytes, void (*visit)(void *, void *), void *tracer) {
  Vector *vector = part;
  for (size_t i = 0; i < vector->length; i++) visit(&vector->items[i], tracer);
}

static void release(void *prefix) {
  free(((Vector *)prefix)->items);
  released++;
}

static NOINLINE long hidden_address(Vector ROOTLE_GC *vector, size_t index) {
  return ~(long)vector->items[index];
}

static NOINLINE void push_list(Push *push, Vector ROOTLE_GC *vector) { push(vector, count_to(4)); }

static NOINLINE void items_are_kept_and_move(Push *push, size_t padding) {
  Vector ROOTLE_GC *vector = rootle_alloc_layout(layout, padding);
  for (size_t i = 0; i < 20; i++) {
    push_list(push, vector);
    long before = hidden_address(vector, i);
    if (i % 3 == 2) rootle_collect();
    else rootle_collect_minor();
    // Managed code's store is also a root of a minor collection, once the owner is old.
    CHECK(hidden_address(vector, i) != before || (push != foreign_push && i % 3 != 2));
  }
  for (size_t i = 0; i < 20; i++) CHECK(sum(vector->items[i]) == 10);
  rootle_keep_alive(vector);
}

static NOINLINE void make_cycle(Push *push) {
  Vector ROOTLE_GC *first = rootle_alloc_layout(layout, 0);
  Vector ROOTLE_GC *second = rootle_alloc_layout(layout, 0);
  push(first, second);
  push(second, first);
}

static void finalize(rootle_ref object) {
  Vector ROOTLE_GC *vector = object;
  finalized += sum(vector->items[0]);
}

static NOINLINE void make_finalized(void) {
  Vector ROOTLE_GC *vector = rootle_alloc_layout(layout, 0);
  push_list(push, vector);
  rootle_finalize(vector, finalize);
}

int main(void) {
  rootle_init(NULL);
  rootle_layout_spec spec = {.prefix = {sizeof(Vector), .trace = trace}, .element = {8}};
  layout = rootle_layout_owning(rootle_layout_new(&spec), release);
  for (int is_foreign = 0; is_foreign < 2; is_foreign++) {
    Push *chosen = is_foreign ? foreign_push : push;
    items_are_kept_and_move(chosen, 0);
    items_are_kept_and_move(chosen, 5000);
    for (int i = 0; i < 500; i++) make_cycle(chosen);
    rootle_collect();
    CHECK(released == 1002);
    released = 0;
  }
  make_finalized();
  rootle_collect();
  CHECK(released == 0 && rootle_run_finalizers() == 1 && finalized == 10);
  rootle_collect();
  printf("%ld released after its finalizer\n", released);
}
