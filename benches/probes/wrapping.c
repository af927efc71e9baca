/* Calls that may block, and so are wrapped by Rootle, when they do not block. Each is timed through
   its wrapper and straight into libc, in alternate batches, since the difference is small. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <semaphore.h>
#include <unistd.h>

#include "probe.h"

enum { BATCH = 500 };

static long batches;

/* The fastest batch of each: an interruption only ever adds time. RTLD_NEXT passes the wrapper by. */
#define MEASURE(function, succeeds)                                                                          \
  do {                                                                                                       \
    __typeof__(function) *ways[] = {dlsym(RTLD_NEXT, #function), function};                                  \
    require(ways[0] != ways[1], #function " is not wrapped");                                                \
    uint64_t best[] = {UINT64_MAX, UINT64_MAX};                                                              \
    for (long batch = 0; batch < 2 * batches; batch++) {                                                     \
      __typeof__(function) *call = ways[batch % 2];                                                          \
      uint64_t start = now_ns();                                                                             \
      for (int i = 0; i < BATCH; i++)                                                                        \
        require(succeeds, #function " failed");                                                              \
      uint64_t elapsed = now_ns() - start;                                                                   \
      best[batch % 2] = elapsed < best[batch % 2] ? elapsed : best[batch % 2];                               \
    }                                                                                                        \
    report("plain_" #function, (double)best[0] / BATCH);                                                     \
    report("wrapped_" #function, (double)best[1] / BATCH);                                                   \
  } while (0)

static long do_nothing(long argument) { return argument; }

int main(int argc, char **argv) {
  workload_start(argc, argv, "BATCHES", 1, &batches);
  /* Until a second thread has started, the wrappers step aside and glibc skips atomic instructions. */
  Thread thread;
  thread_start(&thread, SMALL_STACK, do_nothing, 0);
  thread_join(&thread);

  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static sem_t semaphore;
  static char byte;
  sem_init(&semaphore, 0, 1);
  FILE *stream = fopen("/dev/zero", "r");
  int descriptor = open("/dev/zero", O_RDONLY);
  require(stream != NULL && descriptor >= 0, "cannot open /dev/zero");

  MEASURE(pthread_mutex_lock, call(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
  MEASURE(sem_wait, call(&semaphore) == 0 && sem_post(&semaphore) == 0);
  MEASURE(fgetc, call(stream) == 0);
  MEASURE(fread, call(&byte, 1, 1, stream) == 1);
  MEASURE(read, call(descriptor, &byte, 1) == 1);
  return 0;
}
