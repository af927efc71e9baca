// Modules come and go on two threads, while others collect, wait and run in JIT code.
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "host.h"

#define ROUNDS 20

_Thread_local long of_host = 5;
static atomic_int is_done;
static int ends[2];

// Each round gets the slots of the last, and must find its variables as new.
static const char *const VISITOR =
    RUNTIME "@list = external thread_local global " REF "\n"
            "@own = internal thread_local global { i64, " REF " } { i64 7, " REF " null }, align 128\n"
            "define i64 @%s(i64 %%n) {\n"
            "%%box = call " REF " @rootle_alloc(i64 8, i64 0)\nstore i64 %%n, " REF " %%box\n"
            "store volatile " REF " %%box, ptr getelementptr (i8, ptr @own, i64 8)\n"
            "call void @rootle_collect()\n"
            "%%moved = load volatile " REF ", ptr getelementptr (i8, ptr @own, i64 8)\n"
            "%%a = load i64, " REF " %%moved\n%%b = atomicrmw add ptr @own, i64 1 monotonic\n"
            "%%list = load " REF ", ptr @list\n%%value = getelementptr i8, " REF " %%list, i64 8\n"
            "%%c = load i64, " REF " %%value\n%%odd = and i64 ptrtoint (ptr @own to i64), 127\n"
            "%%ab = add i64 %%a, %%b\n%%cd = add i64 %%c, %%odd\n%%all = add i64 %%ab, %%cd\n"
            "ret i64 %%all }";

static void *add_and_remove(void *name) {
  rootle_thread_attach();
  char ir[2000];
  snprintf(ir, sizeof ir, VISITOR, (const char *)name);
  CHECK(call("renew", 100) == 5050 + 5);
  for (int i = 0; i < ROUNDS; i++) {
    rootle_jit_module *module = add(ir);
    CHECK(call(name, i) == i + 7 + 1 && call(name, i) == i + 8 + 1);
    rootle_jit_remove(module);
  }
  return NULL;
}

static void *allocate(void *unused) {
  rootle_thread_attach();
  for (of_host = 0; !is_done; of_host++) {
    CHECK(call("renew", 1000) == 500500 + of_host);
    rootle_collect_minor();
    usleep(500);
  }
  return NULL;
}

static void *wait_in_module(void *unused) {
  rootle_thread_attach();
  CHECK(call("wait_for", ends[0]) == 55);
  return NULL;
}

int main(void) {
  start_jit(NULL);
  add_file("resident.bc");
  CHECK(rootle_jit_lookup(jit, "imported_read") && call("imported_read", 0) == (long)read);
  CHECK(pipe(ends) == 0);
  pthread_t threads[4];
  pthread_create(&threads[0], NULL, add_and_remove, "left");
  pthread_create(&threads[1], NULL, add_and_remove, "right");
  pthread_create(&threads[2], NULL, allocate, NULL);
  pthread_create(&threads[3], NULL, wait_in_module, NULL);
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  is_done = 1;
  CHECK(write(ends[1], "", 1) == 1);
  for (int i = 2; i < 4; i++) pthread_join(threads[i], NULL);

  uint64_t minor = rootle_stat("minor_collections");
  rootle_collect_minor();
  CHECK(rootle_stat("minor_collections") == minor + 1);
  rootle_jit_free(jit);
  puts("done");
}
