// Hooks see every collection once, and the statistics agree with them.
// OPT: O2
// ENV: ROOTLE_WORKERS=1
// STDOUT: they agree
#include "check.h"
#include <errno.h>

static struct Seen {
  uint64_t begun, ended, full, pause_ns, longest_ns;
} seen;

static void before(const rootle_collection *collection, void *data) {
  CHECK(data == &seen && collection->number == ++seen.begun && rootle_stat("collections") == seen.ended);
  errno = EIO;
}

static void after(const rootle_collection *collection, void *data) {
  CHECK(data == &seen && collection->number == ++seen.ended && rootle_stat("heap_bytes") > 0);
  seen.full += collection->full;
  seen.pause_ns += collection->pause_ns;
  if (collection->pause_ns > seen.longest_ns) seen.longest_ns = collection->pause_ns;
}

int main(void) {
  CHECK(errno == 0 && rootle_stat("collections") == 0);
  rootle_config config = {.before_collection = before, .after_collection = after, .hook_data = &seen};
  CHECK(rootle_init(&config) == 0 && rootle_init(NULL) == 0);
  errno = 0;
  List kept = count_to(1000);
  for (int i = 0; i < 2000; i++) CHECK(sum(count_to(1000)) == 500500);
  rootle_collect();
  CHECK(errno == 0 && seen.begun == seen.ended && rootle_stat("collections") == seen.ended);
  CHECK(seen.full > 0 && rootle_stat("full_collections") == seen.full);
  CHECK(seen.full < seen.ended && rootle_stat("minor_collections") == seen.ended - seen.full);
  CHECK(rootle_stat("pause_total_ns") == seen.pause_ns && rootle_stat("pause_max_ns") >= seen.longest_ns);
  CHECK(rootle_stat("root_scan_ns") > 0 && rootle_stat("root_scan_ns") < seen.pause_ns);
  CHECK(rootle_stat("frames_walked") >= seen.ended && rootle_stat("objects_moved") >= 1000);
  CHECK(rootle_stat("live_bytes") / 1000 == sizeof(struct Cell));
  CHECK(rootle_stat("allocated_bytes") >= 2000 * 1000 * sizeof(struct Cell));
  CHECK(sum(kept) == 500500);
  puts("they agree");
}
