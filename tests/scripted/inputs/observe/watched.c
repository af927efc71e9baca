// Collects under hooks, writes a snapshot, and may then fork or run out of memory.
#include "check.h"
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

List in_global;
static uint64_t begun, ended, full, pause_ns;

static void before(const rootle_collection *collection, void *data) {
  CHECK(data == &begun && begun == ended && collection->number == ++begun);
  CHECK(rootle_stat("collections") == begun - 1);
}

static void after(const rootle_collection *collection, void *data) {
  CHECK(data == &begun && collection->number == ++ended);
  begun = ended;
  full += collection->full;
  pause_ns += collection->pause_ns;
}

NOINLINE static long snapshot(const char *path) {
  rootle_ref ROOTLE_GC *array = rootle_alloc_array(0, 0, 100);
  array[7] = count_to(3);
  array[8] = rootle_weak_new(in_global);
  long status = rootle_write_heap_snapshot(path);
  return status + sum(array[7]);
}

int main(int count, char **arguments) {
  rootle_config config = {.before_collection = before, .after_collection = after, .hook_data = &begun};
  if (rootle_init(&config) != 0) return 3;
  in_global = count_to(5);
  rootle_collect_minor();
  rootle_handle_new(rootle_alloc(20000, 0));
  count_to(1000);
  CHECK(snapshot("heap.heapsnapshot") == 6);
  CHECK(begun == 2 && full == 1 && pause_ns > 0 && pause_ns == rootle_stat("pause_total_ns"));

  const char *mode = count > 1 ? arguments[1] : "";
  if (strcmp(mode, "unwritable") == 0) CHECK(snapshot("nowhere/heap") == 5);
  if (strcmp(mode, "exhaust") == 0) return sum(count_to(1L << 40));
  if (strcmp(mode, "fork") == 0) {
    CHECK(chdir("/") == 0);
    pid_t child = fork();
    rootle_collect();
    if (child == 0) abort();
    CHECK(wait(NULL) == child);
    printf("%d\n", child);
  }
}
