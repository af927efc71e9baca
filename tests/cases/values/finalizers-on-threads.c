// Threads that register and run finalizers at once run each exactly once, on an intact object.
// OPT: O2
// FLAGS: -pthread
// ENV: ROOTLE_WORKERS=2 OBJECTS=100000
// ENV: ROOTLE_STRESS=20 ROOTLE_VERIFY=1 OBJECTS=1000
// STDOUT: each ran once
#include "../threads/inputs/team.h"

enum { THREADS = 4 };
static int objects, issued, *runs;

static void finalize(rootle_ref object) {
  List copy = cons(0, object);
  CHECK(sum(copy->next->next) == 3 && INCREMENT(runs[copy->next->value]) == 1);
}

static void *work(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  for (int number; (number = INCREMENT(issued)) <= objects;) {
    rootle_finalize(cons(number - 1, count_to(2)), finalize);
    if (number % 100 == 0) rootle_run_finalizers();
  }
  return unused;
}

int main(void) {
  rootle_init(NULL);
  objects = atoi(getenv("OBJECTS"));
  runs = calloc(objects, sizeof *runs);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = start(work, NULL);
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  rootle_collect();
  rootle_run_finalizers();
  for (int i = 0; i < objects; i++) CHECK(runs[i] == 1);
  puts("each ran once");
}
