// To make an object late adds no safepoint that the program could tell from none.
// STDOUT: ok
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// OPT: O2
#include <setjmp.h>

#include "allocated.h"

typedef struct Variant ROOTLE_GC *Variant;
struct Variant {
  long is_list;
  union {
    List list;
    long number;
  };
};

static List kept;
static jmp_buf again;
static long is_half_written;

static void trace(void *part, size_t bytes, void (*visit)(void *, void *), void *tracer) {
  struct Variant *variant = part;
  is_half_written |= bytes && variant->is_list && variant->number == 8;
  if (variant->is_list && !is_half_written) visit(&variant->list, tracer);
}

NOINLINE void tag_then_value(Variant variant, long is_list) {
  List cell = cons(4, 0);
  variant->is_list = is_list;
  if (is_list) variant->list = cell;
  else opaque(0);
}

NOINLINE long address_stays(List old, long escapes) {
  List cell = cons(4, 0);
  uintptr_t before = (uintptr_t)opaque((long)old);
  uintptr_t again = (uintptr_t)old;
  if (escapes) kept = cell;
  return again == (uintptr_t)old && before == again;
}

NOINLINE void jump(void) { longjmp(again, 1); }

NOINLINE long after_a_jump(void) {
  List cell = cons(1, 0);
  if (setjmp(again)) return cell->value;
  cell->value = 2;
  jump();
  return 0;
}

static void give_up(size_t bytes) { is_half_written |= bytes == 0; }

NOINLINE long runs_out(void) {
  for (;;) {
    List cell = rootle_alloc(256, 1);
    if (!cell) return 1;
    cell->next = kept;
    if (opaque(1)) kept = cell;
  }
}

int main(void) {
  rootle_init(&(rootle_config){.max_heap_bytes = 256 << 10, .out_of_memory = give_up});
  Variant variant = rootle_alloc_layout(
      rootle_layout_new(&(rootle_layout_spec){.prefix = {sizeof(struct Variant), .trace = trace}}), 0);
  variant->number = 8;
  tag_then_value(variant, opaque(0));
  tag_then_value(variant, opaque(1));
  CHECK(!is_half_written && variant->list->value == 4);
  CHECK(address_stays(cons(0, 0), opaque(1)) && kept->value == 4);
  CHECK(after_a_jump() == 2);
  CHECK(runs_out());
  puts("ok");
}
