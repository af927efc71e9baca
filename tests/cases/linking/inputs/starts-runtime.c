#include "check.h"

static List kept;

__attribute__((constructor)) static void start(void) {
  CHECK(rootle_init(NULL) == 0);
  kept = count_to(4);
}

List made_at_start_up(void) { return kept; }
