/* The time to stop other threads, which wait on a semaphore, compute, or spin in foreign code. */
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "probe.h"

enum { MAX_THREADS = 64, MAX_COLLECTIONS = 1000 };

static struct {
  _Alignas(128) atomic_long value;
} progress[MAX_THREADS];
static atomic_int finished;
static sem_t released;

static long compute(long index) {
  uint64_t random = 1;
  while (!atomic_load_explicit(&finished, memory_order_relaxed))
    atomic_store_explicit(&progress[index].value, 1 + random_below(&random, 1000), memory_order_relaxed);
  return 0;
}

/* Assembly, so that it has no poll: sets `*progress` until `*finished` is set. */
void spin_in_foreign_code(atomic_long *progress, atomic_int *finished);
#ifdef __x86_64__
#define SPIN_LOOP "movq $1, (%rdi)\n cmpl $0, (%rsi)\n je spin_in_foreign_code\n"
#else
#define SPIN_LOOP "mov x2, #1\n str x2, [x0]\n ldr w2, [x1]\n cbz w2, spin_in_foreign_code\n"
#endif
__asm__(".pushsection .text\nspin_in_foreign_code: .cfi_startproc\n" SPIN_LOOP "ret\n.cfi_endproc\n.popsection");

static long spin(long index) {
  spin_in_foreign_code(&progress[index].value, &finished);
  return 0;
}

static long block(long index) {
  progress[index].value = 1;
  while (sem_wait(&released) != 0) {
  }
  return 0;
}

static long (*const BODIES[])(long) = {block, compute, spin};

static void wait_for_progress(long threads) {
  for (long i = 0; i < threads; i++)
    while (progress[i].value == 0)
      usleep(200);
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  long sizes[3];
  workload_start(argc, argv, "THREADS STATE COLLECTIONS", 3, sizes);
  long count = sizes[0], state = sizes[1], collections = sizes[2];
  require(count <= MAX_THREADS && state >= 0 && state < 3 && collections > 0 && collections <= MAX_COLLECTIONS, "sizes out of range");
  static Thread threads[MAX_THREADS];
  static double stops_us[MAX_COLLECTIONS];
  sem_init(&released, 0, 0);
  for (long i = 0; i < count; i++)
    thread_start(&threads[i], SMALL_STACK, BODIES[state], i);

  double total_us = 0;
  for (long collection = 0; collection < collections; collection++) {
    /* A thread that has not yet woken from the last stop would be stopped for free. */
    for (long i = 0; BODIES[state] != block && i < count; i++)
      progress[i].value = 0;
    wait_for_progress(count);
    usleep(1000);
    uint64_t before = stop_total_ns();
    collect();
    total_us += stops_us[collection] = (double)(stop_total_ns() - before) / 1e3;
  }

  finished = 1;
  for (long i = 0; i < count; i++)
    sem_post(&released);
  for (long i = 0; i < count; i++)
    thread_join(&threads[i]);
  qsort(stops_us, (size_t)collections, sizeof *stops_us, ascending);
  report("median_us", stops_us[collections / 2]);
  report("mean_us", total_us / (double)collections);
  return 0;
}
