// References survive musttail, inline assembly, computed and asm gotos, setjmp and cleanups.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// VARIANT: plain
// VARIANT: debug -g --llvm=19
// STDOUT: done
#include "check.h"
#include <setjmp.h>

NOINLINE static List odd(long count, List list);

NOINLINE static List even(long count, List list) {
  if (count == 0) return list;
  if (count % 100000 == 0) list = cons(1, list);
  __attribute__((musttail)) return odd(count - 1, list);
}

static List odd(long count, List list) { __attribute__((musttail)) return even(count - 1, list); }

NOINLINE static void assembly(void) {
  List list = count_to(3), copy;
  __asm__ volatile("" : : "r"(list) : "memory");
  __asm__ volatile("" : "=r"(copy) : "0"(list));
  rootle_collect();
  __asm__ volatile("" : "+m"(list));
  __asm__ goto("" : : "r"(list) : : skipped);
  rootle_collect();
skipped:
  CHECK(copy == list && sum(list) == 6);
}

NOINLINE static List interpret(const unsigned char *code) {
  static void *const operations[] = {&&stop, &&push, &&pop};
  List stack = 0;
  goto *operations[*code++];
push:
  stack = cons(*code++, stack);
  goto *operations[*code++];
pop:
  CHECK(stack);
  stack = stack->next;
  goto *operations[*code++];
stop:
  return stack;
}

static jmp_buf handler;

NOINLINE static void fail(List list) {
  rootle_collect();
  if (list) longjmp(handler, sum(list));
}

NOINLINE static void jumps(List parameter) {
  List unchanged = count_to(4);
  long ROOTLE_GC *field = &unchanged->next->value;
  volatile List changed = 0;
  int code = setjmp(handler);
  if (code == 0) {
    List a = count_to(1), b = count_to(2), c = count_to(3);
    changed = cons(sum(a) + sum(b), c);
    fail(changed);
    abort();
  }
  rootle_collect();
  CHECK(code == 10 && sum(changed) == 10 && sum(unchanged) == 10);
  CHECK(*field == 2 && sum(parameter) == 3);
}

static long cleaned;

static void clean(List *list) {
  rootle_collect();
  cleaned += sum(*list);
}

NOINLINE static List cleans_up(void) {
  __attribute__((cleanup(clean))) List list = count_to(2);
  return count_to(3);
}

int main(void) {
  rootle_init(NULL);
  CHECK(sum(even(2000000, 0)) == 20);
  assembly();
  CHECK(sum(interpret((const unsigned char[]){1, 5, 1, 6, 2, 1, 7, 0})) == 12);
  jumps(count_to(2));
  CHECK(sum(cleans_up()) == 6 && cleaned == 3);
  puts("done");
}
