// Keeps 100 cells and drops 1,000, and then does what its argument says.
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

List kept;
List volatile dropped;

NOINLINE static void keep(long count) {
  while (count--) kept = cons(count, kept);
}

NOINLINE static void drop(long count) {
  while (count--) dropped = cons(count, 0);
  dropped = 0;
}

NOINLINE static long descend(long depth) {
  if (depth == 0) keep(1);
  volatile long below = depth == 0 ? 0 : descend(depth - 1);
  return below;
}

static void *leave(void *unused) { exit(0); }
static void on_signal(int number) { exit(0); }

static void visit_library(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  CHECK(library);
  ((void (*)(void))dlsym(library, "enter"))();
  CHECK(dlclose(library) == 0);
}

int main(int count, char **arguments) {
  const char *mode = arguments[1];
  rootle_config config = {0};
  if (strcmp(mode, "config") == 0) config = (rootle_config){.profile = "field.pb", .profile_period = 1};
  if (rootle_init(&config) != 0) return 3;
  keep(100);
  drop(1000);

  if (strcmp(mode, "now") == 0) {
    if (rootle_write_heap_profile("now.pb") != 0) return 4;
    for (List next; kept; kept = next) next = kept->next, kept->next = 0;
    drop(1);
  } else if (strcmp(mode, "collected") == 0) {
    List local = kept;
    kept = 0;
    rootle_collect();
    CHECK(sum(local) == 4950);
  } else if (strcmp(mode, "thread") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, leave, NULL);
    pause();
  } else if (strcmp(mode, "signal") == 0) {
    signal(SIGTERM, on_signal);
    raise(SIGTERM);
  } else if (strcmp(mode, "region") == 0) {
    rootle_collect();
    rootle_no_collection_begin();
  } else if (strcmp(mode, "fork") == 0) {
    pid_t child = fork();
    if (child == 0) keep(50);
    if (child != 0 && wait(NULL) == child) printf("%d\n", child);
  } else if (strcmp(mode, "deep") == 0) {
    descend(5000);
  } else if (strcmp(mode, "libraries") == 0) {
    visit_library("./libfirst.so");
    visit_library("./libother.so");
  } else if (strcmp(mode, "exhaust") == 0) {
    keep(1L << 40);
  }
}
