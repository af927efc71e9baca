// Inline assembly that jumps with a reference as its output, stores one, or calls code that collects.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 6 10 3 15
#include "check.h"

#ifdef __x86_64__
#define JUMP "jmp "
#define STORE "movq %1, %0"
#define CALL "callq *%0"
#define CLOBBERS "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"
#else
#define JUMP "b "
#define STORE "str %1, %0"
#define CALL "blr %0"
#define CLOBBERS "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", \
                 "x13", "x14", "x15", "x16", "x17", "x18", "x30"
#endif

NOINLINE static long falls_through(List list) {
  __asm__ goto("" : "+r"(list) : : : never);
  rootle_collect();
  return sum(list);
never:
  return -1;
}

NOINLINE static long jumps(List list) {
  __asm__ goto(JUMP "%l[taken]" : "+r"(list) : : : taken);
  return -1;
taken:
  rootle_collect();
  return sum(list);
}

NOINLINE static long stores(List old) {
  rootle_collect();
  List young = count_to(2);
  __asm__(STORE : "=m"(old->next) : "r"(young));
  rootle_collect_minor();
  return sum(old);
}

#ifdef __x86_64__
// Assembly cannot know how its function's stack is aligned.
__attribute__((force_align_arg_pointer))
#endif
static void collect(void) { rootle_collect(); }

NOINLINE static long calls(List list) {
  __asm__ volatile(CALL : : "r"(collect) : CLOBBERS, "memory", "cc");
  return sum(list);
}

int main(void) {
  rootle_init(NULL);
  printf("%ld %ld %ld %ld\n", falls_through(count_to(3)), jumps(count_to(4)), stores(cons(0, 0)), calls(count_to(5)));
}
