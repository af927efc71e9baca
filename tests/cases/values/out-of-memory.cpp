// A language recovers from a full heap, again and again: by an exception, by longjmp, or by a null result.
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_WORKERS=2
// STDOUT: recovered 12 times, kept 55
#include "check.h"
#include <new>
#include <setjmp.h>

enum { LIMIT = 2 << 20 };
static enum { THROW, JUMP, RETURN } way;
static jmp_buf escape;
static size_t asked;
static List hoard;

static void out_of_memory(size_t bytes) {
  asked = bytes;
  if (way == THROW) throw std::bad_alloc();
  if (way == JUMP) longjmp(escape, 1);
}

template <size_t BYTES> NOINLINE static void fill() {
  while (List cell = (List)rootle_alloc(BYTES, 1)) {
    cell->next = hoard;
    hoard = cell;
  }
}

template <size_t BYTES> static int recover() {
  List kept = count_to(4);
  asked = 0;
  try {
    if (setjmp(escape) == 0) fill<BYTES>();
    CHECK(way != THROW);
  } catch (const std::bad_alloc &) {
    CHECK(way == THROW);
  }
  CHECK(asked == BYTES && (BYTES > LIMIT || rootle_stat("live_bytes") > LIMIT / 2));
  hoard = 0;
  return sum(kept) == 10 && sum(count_to(1000)) == 500500;
}

int main() {
  rootle_config config = {};
  config.max_heap_bytes = LIMIT;
  config.out_of_memory = out_of_memory;
  CHECK(rootle_init(&config) == 0 && rootle_stat("heap_limit_bytes") == LIMIT);
  List kept = count_to(10);
  int recovered = 0;
  for (auto each : (decltype(way)[]){THROW, JUMP, RETURN}) {
    way = each;
    recovered += recover<16>() + recover<4000>() + recover<100000>() + recover<1ul << 60>();
  }
  printf("recovered %d times, kept %ld\n", recovered, sum(kept));
}
