// An object that never reaches the heap keeps what it refers to for as long as it is used, and no longer.
// STDOUT: ok
// OPT: O2
#include "allocated.h"

static rootle_ref weak;
static long finalized;

static void count(rootle_ref object) { finalized += object != 0; }

NOINLINE List watched(void) {
  List target = cons(5, 0);
  weak = rootle_weak_new(target);
  rootle_finalize(target, count);
  return target;
}

NOINLINE long is_alive(void) {
  long before = finalized;
  rootle_collect();
  rootle_run_finalizers();
  CHECK((rootle_weak_get(weak) == 0) == (finalized > before));
  return finalized == before;
}

// Nothing ever reads `next`.
NOINLINE void in_registers(void) {
  List holder = cons(1, watched());
  CHECK(is_alive());
  CHECK(holder->value == 1);
  CHECK(!is_alive());
}

NOINLINE void within_another(void) {
  List holder = cons(1, cons(2, watched()));
  CHECK(is_alive());
  CHECK(holder->value == 1);
  CHECK(!is_alive());
}

NOINLINE void until_overwritten(long escapes) {
  List holder = cons(1, watched());
  if (escapes) publish(holder);
  CHECK(is_alive());
  holder->next = 0;
  CHECK(!is_alive());
  CHECK(holder->value == 1);
}

NOINLINE long peek(List list) { return opaque(list->value); }

NOINLINE void in_the_frame(void) {
  List holder = cons(1, watched());
  CHECK(is_alive());
  CHECK(peek(holder) == 1);
  CHECK(!is_alive());
}

int main(void) {
  rootle_init(NULL);
  in_registers();
  within_another();
  until_overwritten(opaque(0));
  until_overwritten(opaque(1));
  in_the_frame();
  CHECK(finalized == 5);
  puts("ok");
}
