// What is about to die is not promoted, so queues and big temporaries need no full collection.
// OPT: O2
// ENV: ROOTLE_MAX_PAUSE=
// STDOUT: done
#include "check.h"

enum { QUEUE = 12, TEMPORARY_BYTES = 4 << 20 };

static List volatile old, head, tail;
static char ROOTLE_GC *volatile temporary;

// An old node would keep every later one alive, even once it is dead.
static void turn_queue(long steps) {
  for (long step = 0; step < steps; step++) {
    List node = cons(tail->value + 1, 0);
    tail->next = node;
    tail = node;
    if (tail->value - head->value > QUEUE) head = head->next;
  }
}

static void turn_temporaries(long steps) {
  for (long step = 0; step < steps; step++) {
    char ROOTLE_GC *next = rootle_alloc(TEMPORARY_BYTES, 0);
    CHECK(!temporary || temporary[9] == 1);
    next[9] = 1;
    temporary = next;
  }
}

static void needs_no_full_collection(void (*turn)(long), long steps) {
  turn(steps);
  uint64_t full = rootle_stat("full_collections"), aging = rootle_stat("aging_collections");
  turn(steps);
  CHECK(rootle_stat("full_collections") == full && rootle_stat("aging_collections") > aging + 4);
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  old = count_to(500000);
  head = tail = cons(0, 0);
  needs_no_full_collection(turn_queue, 6000000);
  CHECK(sum(head) == (QUEUE + 1) * (tail->value - QUEUE / 2));
  needs_no_full_collection(turn_temporaries, 30);
  CHECK(sum(old) == 125000250000);
  puts("done");
}
