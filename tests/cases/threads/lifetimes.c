// Threads come and go in every way while another collects without rest.
// FLAGS: -pthread
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=7 ROOTLE_VERIFY=1
// TIMEOUT: 30
// STDOUT: 3 cleanups, 1 destructor
// STDOUT: the last thread outlived main
#include "inputs/team.h"
#include <semaphore.h>

static int cleanups, destructors, is_ready;
static _Thread_local List own;
static pthread_key_t key;

static void *attach_repeatedly(void *unused) {
  for (int round = 0; round < 30; round++) {
    CHECK(rootle_thread_attach() == 0);
    List list = count_to(5);
    CHECK(rootle_thread_attach() == 0);
    rootle_thread_detach();
    CHECK(sum(count_to(3)) == 6 && sum(list) == 15);
    rootle_thread_detach();
  }
  return unused;
}

static void *return_attached(void *unused) {
  CHECK(rootle_thread_attach() == 0 && rootle_thread_attach() == 0);
  own = count_to(4);
  await_collections(2);
  CHECK(sum(own) == 10);
  return unused;
}

static void *return_forbidding_collection(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  rootle_no_collection_begin();
  return unused;
}

static void *leave(void *result) { pthread_exit(result); }

static void *exit_while_blocking(void *result) {
  CHECK(rootle_thread_attach() == 0);
  return rootle_blocking(leave, result);
}

static void destroy(void *unused) {
  List list = count_to(4);
  rootle_collect();
  destructors += sum(list) == 10 && sum(own) == 6;
}

static void *allocate_in_destructor(void *unused) {
  CHECK(rootle_thread_attach() == 0);
  own = count_to(3);
  pthread_setspecific(key, &key);
  return unused;
}

static void clean_up(void *unused) {
  List list = count_to(4);
  rootle_collect();
  cleanups += sum(list) == 10 && sum(own) == 6;
}

static void *sleep_for_ever(void *unused) {
  for (;;) sleep(1000);
}

static void *wait_on_condition(void *unused) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&mutex);
  for (;;) pthread_cond_wait(&condition, &mutex);
}

static void *sleep_in_blocking(void *unused) { return rootle_blocking(sleep_for_ever, NULL); }

static void *wait_to_be_cancelled(void *wait) {
  CHECK(rootle_thread_attach() == 0);
  own = count_to(3);
  pthread_cleanup_push(clean_up, NULL);
  STORE(is_ready, 1);
  ((void *(*)(void *))wait)(NULL);
  pthread_cleanup_pop(0);
  return NULL;
}

static void cancel(void *(*wait)(void *)) {
  STORE(is_ready, 0);
  pthread_t thread = start(wait_to_be_cancelled, wait);
  while (!LOAD(is_ready)) usleep(100);
  await_collections(4);
  CHECK(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
}

static void *outlive(void *main_thread) {
  CHECK(rootle_thread_attach() == 0);
  List list = count_to(10);
  join((pthread_t)main_thread);
  rootle_collect();
  CHECK(sum(list) == 55);
  puts("the last thread outlived main");
  return NULL;
}

int main(void) {
  rootle_init(NULL);
  pthread_key_create(&key, destroy);
  List kept = count_to(10);
  pthread_t collector = start_collector(), threads[8];
  for (int i = 0; i < 8; i++) threads[i] = start(i % 2 ? attach_repeatedly : return_attached, NULL);
  for (int i = 0; i < 8; i++) join(threads[i]);
  join(start(return_forbidding_collection, NULL));
  CHECK(join(start(exit_while_blocking, &key)) == &key);
  join(start(allocate_in_destructor, NULL));
  cancel(sleep_for_ever);
  cancel(wait_on_condition);
  cancel(sleep_in_blocking);
  stop_collector(collector);
  CHECK(sum(kept) == 55);
  printf("%d cleanups, %d destructor\n", cleanups, destructors);
  // The process ends with its last thread, whatever workers the collector has.
  start(outlive, (void *)pthread_self());
  pthread_exit(NULL);
}
