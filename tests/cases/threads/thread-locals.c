// A thread-local reference lives as long as its thread: between callbacks, after a detach, and in
// every round of destructors. Then it dies.
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 7 visits
// STDOUT: freed
#include "inputs/team.h"
#include <limits.h>

static _Thread_local List cache;
static rootle_ref weak;
static pthread_key_t key;
static int visits;

NOINLINE static void *visit(void *unused) {
  if (!cache) weak = rootle_weak_new(cache = count_to(10));
  CHECK(sum(cache) == 55);
  // A young object, which only a destructor has put there.
  cache->next = cons(2, cache->next->next);
  visits++;
  return unused;
}

static void destroy(void *round) {
  await_collections(3);
  rootle_callback(visit, NULL);
  if ((long)round < PTHREAD_DESTRUCTOR_ITERATIONS) pthread_setspecific(key, (char *)round + 1);
}

static void *work(void *unused) {
  rootle_callback(visit, NULL);
  await_collections(3);
  CHECK(rootle_thread_attach() == 0);
  visit(NULL);
  rootle_thread_detach();
  await_collections(3);
  rootle_callback(visit, NULL);
  pthread_setspecific(key, (void *)1);
  return unused;
}

int main(void) {
  rootle_init(NULL);
  CHECK(pthread_key_create(&key, destroy) == 0);
  pthread_t collector = start_collector();
  join(start(work, NULL));
  stop_collector(collector);
  printf("%d visits\n", visits);
  // Under qemu a thread outlasts its join by a moment.
  if (IS_EMULATED) usleep(200000);
  rootle_collect();
  puts(rootle_weak_get(weak) ? "kept" : "freed");
}
