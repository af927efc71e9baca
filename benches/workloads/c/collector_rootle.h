#include <inttypes.h>
#include <pthread.h>
#include <rootle.h>
#include <stdio.h>
#include <stdlib.h>

#define HEAP ROOTLE_GC
#define new_object(bytes, refs) rootle_alloc(bytes, refs)
#define new_data(bytes) rootle_alloc(bytes, 0)
#define new_references(count) rootle_alloc_array(0, 0, count)
#define collect() rootle_collect()

static inline void collector_start(void) {
  if (rootle_init(NULL) != 0)
    abort();
}

static inline void thread_enter(void) {
  if (rootle_thread_attach() != 0)
    abort();
}

static inline void thread_leave(void) { rootle_thread_detach(); }

/* The time spent so far in waiting for threads to stop. */
static inline uint64_t stop_total_ns(void) { return rootle_stat("stop_total_ns"); }

/* Marks a point where the live data may be at its largest. */
static inline void sample_live_bytes(void) {
#ifdef SAMPLE_LIVE_BYTES
  rootle_collect();
  fprintf(stderr, "bench: live_bytes=%" PRIu64 "\n", rootle_stat("live_bytes"));
#endif
}

static inline void report_allocation(void) {
  fprintf(stderr, "bench: allocated_bytes=%" PRIu64 "\n", rootle_stat("allocated_bytes"));
}
