// A signal that was sent to stop a thread does not reach the program that the thread then executes.
// ARCH: x86_64
// OPT: O2
// FLAGS: -pthread
// STDOUT: executed 20 times
#include "inputs/team.h"

int main(int count, char **words) {
  int done = count > 1 ? atoi(words[1]) : 0;
  rootle_init(NULL);
  pthread_t collector = start_collector();
  await_collections(4);
  char next[16];
  snprintf(next, sizeof next, "%d", done + 1);
  if (done < 20) execl(words[0], words[0], next, NULL);
  stop_collector(collector);
  printf("executed %d times\n", done);
}
