// The handler makes its error value in a full heap, however often the program goes on without freeing anything.
// ENV: ROOTLE_VERIFY=1
// STDOUT: 50 errors
#include "check.h"
#include <setjmp.h>

static jmp_buf escape;
static List hoard, error;
static int depth;

static void raise_error(size_t bytes) {
  CHECK(++depth == 1);
  error = count_to(100);
  CHECK(rootle_weak_get(rootle_weak_new(error)) == error && rootle_alloc(20000, 0) && bytes == sizeof *hoard);
  depth--;
  longjmp(escape, 1);
}

int main(void) {
  rootle_init(&(rootle_config){.max_heap_bytes = 1 << 20, .out_of_memory = raise_error});
  hoard = count_to(10);
  rootle_collect();
  static int errors;
  if (setjmp(escape)) errors += sum(error) == 5050;
  error = 0;
  while (errors < 50) hoard = cons(0, hoard);
  printf("%d errors\n", errors);
}
