/* What every workload shares: sizes, threads, and the random numbers and
   checksum that the other languages repeat exactly. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include "collector.h"

/* Starts the collector and reads `count` sizes from the command line. */
static inline void workload_start(int argc, char **argv, const char *usage, int count, long *sizes) {
  if (argc != count + 1) {
    fprintf(stderr, "usage: %s %s\n", argv[0], usage);
    exit(2);
  }
  for (int i = 0; i < count; i++)
    sizes[i] = strtol(argv[i + 1], NULL, 10);
  collector_start();
}

/* A number in [0, bound), from a 48-bit generator that fits OCaml's integers. */
static inline long random_below(uint64_t *state, long bound) {
  *state = (*state * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF;
  return (long)((*state >> 17) * (uint64_t)bound >> 31);
}

static inline long mix(long checksum, long value) { return (checksum * 31 + value) & 0xFFFFFFFFFF; }

typedef struct {
  long (*body)(long);
  long argument, result;
  pthread_t id;
} Thread;

static inline void *thread_main(void *opaque) {
  Thread *thread = opaque;
  thread_enter();
  thread->result = thread->body(thread->argument);
  thread_leave();
  return NULL;
}

enum { SMALL_STACK = 1 << 20 };

static inline void thread_start(Thread *thread, size_t stack_bytes, long (*body)(long), long argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  thread->body = body;
  thread->argument = argument;
  if (pthread_create(&thread->id, &attributes, thread_main, thread) != 0) {
    fprintf(stderr, "cannot start a thread with %zu bytes of stack\n", stack_bytes);
    exit(1);
  }
  pthread_attr_destroy(&attributes);
}

static inline long thread_join(Thread *thread) {
  pthread_join(thread->id, NULL);
  return thread->result;
}

#endif
