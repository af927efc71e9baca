// With no full collection, old objects die: weak references clear, finalizers run, owners release.
// OPT: O2
// TIMEOUT: 30
// ENV: ROOTLE_WORKERS=2 ROOTLE_VERIFY=1 ROOTLE_HEAP_GROWTH=25
// ENV: ROOTLE_WORKERS=1
// STDOUT: all died
#include "check.h"
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 600 };

static List volatile ballast, recent[64];
static rootle_ref kept[COUNT], weak[COUNT], ephemerons[COUNT];
static long finalized, released;

static void finalize(rootle_ref object) { finalized += sum(object) == 6; }

static void release(void *prefix) {
  free(*(void **)prefix);
  __atomic_fetch_add(&released, 1, __ATOMIC_RELAXED);
}

static void trace(void *part, size_t bytes, void (*visit)(void *, void *), void *tracer) {
  (void)bytes;
  if (*(void **)part) visit(*(void **)part, tracer);
}

// Promotes garbage until so many more cycles have ended.
static void run_cycles(uint64_t count) {
  count += rootle_stat("marking_cycles");
  for (long i = 0; rootle_stat("marking_cycles") < count; i++) recent[i % 64] = count_to(1000);
}

// A list that is held by a small object, a large one, an ambiguous word, or owned memory.
static rootle_ref holder_of(List list, int kind, rootle_layout owner) {
  if (kind == 3) {
    void *ROOTLE_GC *object = rootle_alloc_layout(owner, 0);
    *object = malloc(sizeof(List));
    *(List *)*object = list;
    return object;
  }
  List ROOTLE_GC *object = kind == 2 ? rootle_alloc_ambiguous(8) : rootle_alloc_array(0, 0, kind ? 1100 : 1);
  *object = list;
  return object;
}

int main(void) {
  CHECK(rootle_init(&(rootle_config){.max_pause_us = 1000}) == 0);
  rootle_layout owner =
      rootle_layout_owning(rootle_layout_new(&(rootle_layout_spec){.prefix = {.bytes = 8, .trace = trace}}), release);
  ballast = count_to(60000);
  for (int i = 0; i < COUNT; i++) {
    List list = count_to(3);
    kept[i] = holder_of(list, i / 2 % 4, owner);
    weak[i] = rootle_weak_new(list);
    ephemerons[i] = rootle_ephemeron_new(list, cons(4, list));
    rootle_finalize(list, finalize);
  }
  rootle_collect_minor();
  uint64_t full = rootle_stat("full_collections");
  for (int i = 1; i < COUNT; i += 2) kept[i] = 0;
  run_cycles(3);
  for (int i = 0; i < COUNT; i++) {
    List list = rootle_weak_get(weak[i]), value = rootle_ephemeron_value(ephemerons[i]);
    CHECK(i % 2 ? !list && !value : sum(list) == 6 && sum(value) == 10);
  }
  rootle_run_finalizers();
  CHECK(finalized == COUNT / 2 && released == COUNT / 8 && rootle_stat("full_collections") == full);

  int status = 0;
  if (!IS_EMULATED && fork() == 0) {
    run_cycles(2);
    _exit(sum(ballast) != 1800030000);
  }
  CHECK((IS_EMULATED || wait(&status) > 0) && status == 0 && sum(ballast) == 1800030000);
  puts("all died");
}
