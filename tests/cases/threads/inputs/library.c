// A library in plain C that computes for long, and calls back.
#include "team.h"

long managed_triangle(long n);

// It reaches no safepoint.
static void compute_through_collections(void) {
  uint64_t goal = rootle_stat("collections") + 2;
  while (rootle_stat("collections") < goal) {
  }
}

static void *use_heap(void *n) {
  List list = count_to((long)n);
  rootle_collect();
  return (void *)sum(list);
}

void *compute_and_call_back(void *n) {
  compute_through_collections();
  long total = managed_triangle((long)n);
  compute_through_collections();
  total += (long)rootle_callback(use_heap, n);
  compute_through_collections();
  // With no rootle_callback around it, this leaves the thread running until the blocking call ends.
  return (void *)(total + (long)use_heap(n));
}

static void *call_managed(void *n) { return (void *)managed_triangle((long)n); }

void *library_thread(void *n) {
  void *result = rootle_callback(call_managed, n);
  compute_through_collections();
  return result;
}

static rootle_ref root;
static int was_root_still;

// The routine may read the heap, so the thread must be running: a collection then pins what it holds.
static void initialise(void) {
  List held = LOAD(root);
  compute_through_collections();
  was_root_still = LOAD(root) == held && sum(held) == 6;
}

int initialise_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  rootle_add_root(&root);
  root = count_to(3);
  CHECK(pthread_once(&once, initialise) == 0 && pthread_once(&once, abort) == 0);
  return was_root_still;
}
