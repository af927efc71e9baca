// An object that was new at a call which returns twice is old when it returns again.
// ENV: ROOTLE_VERIFY=1
// STDOUT: 6 6 6
#include "check.h"
#include <setjmp.h>
#include <ucontext.h>

static jmp_buf plain;
static sigjmp_buf with_mask;
static ucontext_t context;
static List thrown;

#define CATCHER(name, save, restore)           \
  NOINLINE static void throw_to_##name(void) { \
    rootle_collect_minor();                    \
    thrown = count_to(3);                      \
    restore;                                   \
  }                                            \
  NOINLINE static long name(void) {            \
    List result = cons(0, 0);                  \
    save;                                      \
    if (!thrown) throw_to_##name();            \
    else result->next = thrown;                \
    thrown = 0;                                \
    rootle_collect_minor();                    \
    count_to(1000);                            \
    return sum(result);                        \
  }

CATCHER(by_longjmp, setjmp(plain), longjmp(plain, 1))
CATCHER(by_siglongjmp, sigsetjmp(with_mask, 1), siglongjmp(with_mask, 1))
CATCHER(by_setcontext, getcontext(&context), setcontext(&context))

int main(void) {
  rootle_init(NULL);
  printf("%ld %ld %ld\n", by_longjmp(), by_siglongjmp(), by_setcontext());
}
