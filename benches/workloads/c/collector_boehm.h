#define GC_THREADS /* also sends pthread_create through the collector */
#include <gc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"

#define HEAP
#define new_object(bytes, refs) ((refs) ? GC_MALLOC(bytes) : GC_MALLOC_ATOMIC(bytes))
#define new_data(bytes) GC_MALLOC_ATOMIC(bytes) /* not zeroed; no workload needs it to be */
#define new_references(count) GC_MALLOC((count) * sizeof(void *))
#define collect() GC_gcollect()

static uint64_t boehm_stop_total_ns;

static void on_boehm_event(GC_EventType event) {
  static uint64_t pause_start, stop_start;
  if (event == GC_EVENT_START)
    pause_start = now_ns();
  else if (event == GC_EVENT_PRE_STOP_WORLD)
    stop_start = now_ns();
  else if (event == GC_EVENT_POST_STOP_WORLD)
    boehm_stop_total_ns += now_ns() - stop_start;
  else if (event == GC_EVENT_END)
    fprintf(stderr, "boehm: collection pause_us=%.1f\n", (double)(now_ns() - pause_start) / 1e3);
}

static inline void collector_start(void) {
  GC_INIT();
  GC_set_on_collection_event(on_boehm_event);
}

static inline void thread_enter(void) {}
static inline void thread_leave(void) {}
static inline uint64_t stop_total_ns(void) { return boehm_stop_total_ns; }
static inline void sample_live_bytes(void) {}
static inline void report_allocation(void) {}
