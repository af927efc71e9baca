// Variadic calls take references, and variadic functions collect before they read them.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: heap text 6 2.5
// STDOUT: [heap text]
#include "check.h"
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

typedef struct { List a, b, c; } Three;

NOINLINE static long total_of(int count, va_list lists) {
  long total = 0;
  while (count--) {
    rootle_collect();
    total += sum(va_arg(lists, List));
  }
  return total;
}

NOINLINE List totals(List named, int count, ...) {
  va_list lists;
  va_start(lists, count);
  List result = cons(total_of(count, lists), named);
  va_end(lists);
  return result;
}

NOINLINE long struct_total(int unused, ...) {
  rootle_collect();
  va_list arguments;
  va_start(arguments, unused);
  Three three = va_arg(arguments, Three);
  rootle_collect();
  va_end(arguments);
  return sum(three.a) + sum(three.c);
}

NOINLINE static void say(const char *format, ...) {
  rootle_collect();
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(3);
  char ROOTLE_GC *text = rootle_alloc(32, 0);
  CHECK(sprintf((char *)text, "heap %s", "text") == 9);
  CHECK(printf("%s %ld %g\n", (char *)text, sum(kept), 2.5) == 16);
  say("[%s]\n", text);
  CHECK(close(open("/dev/null", O_RDONLY)) == 0);

#define L count_to
  List (*volatile indirect)(List, int, ...) = totals;
  CHECK(sum(totals(kept, 10, L(1), L(2), L(3), L(1), L(2), L(3), L(1), L(2), L(3), kept)) == 42);
  CHECK(sum(indirect(kept, 2, L(4), kept)) == 22);
  CHECK(struct_total(0, (Three){L(1), 0, L(4)}) == 11);
}
