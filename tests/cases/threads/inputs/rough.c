// Foreign code for the torture test.
#include "raw-calls.h"
#include "team.h"
#include <time.h>

long spin_holding(List list, long turns) {
  for (volatile long i = 0; i < turns; i++) {
  }
  return sum(list);
}

long sleep_raw_holding(List list, long microseconds) {
  struct timespec time = {.tv_nsec = microseconds * 1000};
  raw_call(SYS_nanosleep, (long)&time, 0, 0, 0);
  return sum(list);
}

// The barrier comes late.
void copy_slowly(rootle_ref *to, const rootle_ref *from, long count, long turns) {
  for (long i = 0; i < count; i++) ((rootle_ref volatile *)to)[i] = from[i];
  spin_holding(NULL, turns);
  rootle_remember_range(to, count * sizeof *to);
}
