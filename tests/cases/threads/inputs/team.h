// Starts and joins attached threads, and keeps collections coming meanwhile.
#pragma once
#include "check.h"
#include <pthread.h>
#include <unistd.h>

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)
#define INCREMENT(variable) __atomic_add_fetch(&(variable), 1, __ATOMIC_SEQ_CST)

static inline pthread_t start(void *(*body)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, argument) == 0);
  return thread;
}

static inline void *join(pthread_t thread) {
  void *result;
  CHECK(pthread_join(thread, &result) == 0);
  return result;
}

static inline void collect_both_ways(void) {
  rootle_collect_minor();
  rootle_collect();
}

static int collector_may_stop;

static inline void *keep_collecting(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  do {
    List list = count_to(10);
    collect_both_ways();
    CHECK(sum(list) == 55);
    usleep(50);
  } while (!LOAD(collector_may_stop));
  rootle_thread_detach();
  return unused;
}

static inline pthread_t start_collector(void) {
  STORE(collector_may_stop, 0);
  return start(keep_collecting, NULL);
}

static inline void stop_collector(pthread_t collector) {
  STORE(collector_may_stop, 1);
  join(collector);
}

// Returns once other threads have finished that many more collections.
static inline void await_collections(uint64_t count) {
  uint64_t goal = rootle_stat("collections") + count;
  while (rootle_stat("collections") < goal) usleep(100);
}
