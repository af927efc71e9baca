// A thread that a signal has stopped inside malloc or the loader holds up nobody who needs that lock:
// not a hook, not `fork`, and not `dlopen`. `setuid`, whose signal the runtime shares, still works.
// FOREIGN: inputs/lock-holder.c
// LIBRARY: inputs/plugin.c
// OPT: O2
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1 MALLOC_ARENA_MAX=1
// TIMEOUT: 60
// STDOUT: nobody waited for ever
#include "inputs/team.h"
#include <dlfcn.h>
#include <sys/wait.h>

void hold_locks(int *may_stop);
static int may_stop;

static void *straggle(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  List kept = count_to(10);
  hold_locks(&may_stop);
  return (void *)sum(kept);
}

static void use_malloc(const rootle_collection *collection, void *data) {
  void *volatile memory = malloc(100000);
  free(memory);
}

int main(void) {
  rootle_init(&(rootle_config){.after_collection = use_malloc, .stall_report_ms = 50000});
  pthread_t straggler = start(straggle, NULL), collector = start_collector();
  for (int round = 0; round < 12; round++) {
    void *library = dlopen("./libplugin.so", RTLD_NOW);
    long (*plugin_sum)(long) = dlsym(library, "plugin_sum");
    CHECK(plugin_sum(4) == 20 && dlclose(library) == 0);
    collect_both_ways();
    CHECK(setuid(getuid()) == 0);
    int status;
    pid_t child = fork();
    if (child == 0) _exit(sum(count_to(3)));
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 6);
  }
  stop_collector(collector);
  STORE(may_stop, 1);
  CHECK((long)join(straggler) == 55);
  puts("nobody waited for ever");
}
