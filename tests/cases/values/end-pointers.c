// A pointer just past an object with no header keeps it, though it is the next one's address too.
// FOREIGN: inputs/ends.c
// ENV: WAY=passed ROOTLE_VERIFY=1
// ENV: WAY=returned ROOTLE_VERIFY=1
// ENV: WAY=walked ROOTLE_VERIFY=1
// ENV: WAY=cast ROOTLE_VERIFY=1
// ENV: WAY=vector ROOTLE_VERIFY=1
// ENV: WAY=foreign-frame ROOTLE_VERIFY=1
// ENV: WAY=foreign-result ROOTLE_VERIFY=1
// ENV: WAY=foreign-field ROOTLE_VERIFY=1
// STDOUT: kept
#include "check.h"
#include <string.h>

typedef long ROOTLE_GC *Word;
typedef Word ROOTLE_GC *Slice;

long hold_only_the_end(List (*make)(void), void (*churn)(void));
List noted_end(List cell);
void store_end(Slice slice, List cell);

static List volatile neighbour, end, ends[4];

// The list 7, 1, 2, 3, whose first cell lies before one that stays alive.
NOINLINE static List make(void) {
  CHECK(sum(count_to(100)) == 5050);
  List cell = cons(7, count_to(3));
  neighbour = cons(8, 0);
  return cell;
}

static void churn(void) {
  for (int round = 0; round < 4; round++) {
    List kept = count_to(3000);
    round % 2 ? rootle_collect() : rootle_collect_minor();
    CHECK(sum(kept) == 4501500);
  }
}

NOINLINE long sum_before(List end) {
  churn();
  return sum(end - 1);
}

NOINLINE List end_of(List cell) { return cell + 1; }

NOINLINE Word skip(Word word, long count) {
  while (count-- > 0 && *word != 0) word++;
  return word;
}

NOINLINE void ends_of(List *restrict to, List *restrict from) {
  for (int i = 0; i < 4; i++) to[i] = from[i] + 1;
}

static long run(const char *way) {
  if (!strcmp(way, "passed")) return sum_before(make() + 1);
  if (!strcmp(way, "foreign-frame")) return hold_only_the_end(make, churn);
  if (!strcmp(way, "foreign-field")) {
    size_t offset = 0;
    rootle_layout_spec spec = {.prefix = {.bytes = 8, .interior_refs = &offset, .interior_ref_count = 1}};
    List cell = make();
    Slice slice = rootle_alloc_layout(rootle_layout_new(&spec), 0);
    store_end(slice, cell);
    cell = 0;
    churn();
    return sum((List)*slice - 1);
  }
  if (!strcmp(way, "returned")) end = end_of(make());
  if (!strcmp(way, "walked")) end = (List)skip((Word)make(), 2);
  if (!strcmp(way, "cast")) end = (List)((uintptr_t)make() + sizeof(struct Cell));
  if (!strcmp(way, "foreign-result")) end = noted_end(make());
  if (!strcmp(way, "vector")) {
    ends[0] = ends[1] = ends[2] = ends[3] = make();
    List to[4];
    ends_of(to, (List *)ends);
    end = to[3];
    ends[0] = ends[1] = ends[2] = ends[3] = 0;
  }
  CHECK(end == neighbour);
  return sum_before(end);
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  CHECK(run(getenv("WAY")) == 13 && neighbour->value == 8);
  puts("kept");
}
