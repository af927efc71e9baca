// A child has a working collector, workers and threads, whatever its parent's other threads were doing.
// OPT: O2
// FLAGS: -pthread
// TIMEOUT: 30
// STDOUT: 40 children
#include "inputs/team.h"
#include <sys/wait.h>

enum { CHILDREN = 40, LONG = 100000 };
static List shared;
static int may_stop;

static void *use_tables(void *unused) {
  while (!LOAD(may_stop)) {
    CHECK(rootle_thread_attach() == 0);
    rootle_handle handle = rootle_handle_new(count_to(3));
    CHECK(sum(rootle_handle_get(handle)) == 6);
    rootle_handle_free(handle);
    rootle_thread_detach();
  }
  return unused;
}

static void *check_shared(void *result) {
  CHECK(rootle_thread_attach() == 0);
  shared->next = cons(shared->next->value, shared->next->next);
  collect_both_ways();
  return sum(shared) == (long)LONG * (LONG + 1) / 2 ? result : NULL;
}

static void *just_fork(void *unused) { return (void *)(long)fork(); }

int main(void) {
  // qemu cannot start threads in the child of a process that has some.
  rootle_init(&(rootle_config){.workers = IS_EMULATED ? 1 : 2});
  shared = count_to(LONG);
  pthread_t collector = start_collector(), user = start(use_tables, NULL);
  int sound = 0;
  for (int i = 0; i < CHILDREN; i++) {
    List young = count_to(10);
    pid_t child = i % 2 ? fork() : (long)rootle_blocking(just_fork, NULL);
    if (child == 0) {
      uint64_t moved = rootle_stat("objects_moved");
      CHECK(check_shared(&sound) && sum(young) == 55 && rootle_stat("objects_moved") > moved);
      if (!IS_EMULATED) CHECK(join(start(check_shared, &sound)));
      _exit(7);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    sound += WIFEXITED(status) && WEXITSTATUS(status) == 7;
  }
  STORE(may_stop, 1);
  join(user);
  stop_collector(collector);
  printf("%d children\n", sound);
}
