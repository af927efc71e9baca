/* Calls that may block, and so are wrapped by Rootle, when they do not block.
   Boehm wraps none of them, so its build gives the plain cost. */
#include <fcntl.h>
#include <semaphore.h>
#include <unistd.h>

#include "probe.h"

enum { BATCH = 2000 };

static long batches;

/* The fastest batch: an interruption only ever adds time. */
#define MEASURE(name, call)                                                                                  \
  do {                                                                                                       \
    uint64_t best = UINT64_MAX;                                                                              \
    for (long batch = 0; batch < batches; batch++) {                                                         \
      uint64_t start = now_ns();                                                                             \
      for (int i = 0; i < BATCH; i++)                                                                        \
        require(call, name " failed");                                                                       \
      uint64_t elapsed = now_ns() - start;                                                                   \
      best = elapsed < best ? elapsed : best;                                                                \
    }                                                                                                        \
    report(name, (double)best / BATCH);                                                                      \
  } while (0)

static long do_nothing(long argument) { return argument; }

int main(int argc, char **argv) {
  workload_start(argc, argv, "BATCHES", 1, &batches);
  /* glibc skips atomic instructions until a second thread has started. */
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

  MEASURE("mutex", pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
  MEASURE("semaphore", sem_wait(&semaphore) == 0 && sem_post(&semaphore) == 0);
  MEASURE("fgetc", fgetc(stream) == 0);
  MEASURE("fread", fread(&byte, 1, 1, stream) == 1);
  MEASURE("read", read(descriptor, &byte, 1) == 1);
  return 0;
}
