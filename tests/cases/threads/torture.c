// 64 threads compute, block, come and go, and load and unload managed code, through many collections.
// They also spin in foreign code, make raw system calls, copy references and longjmp, while a 10 kHz
// timer's handler jumps out of whatever one of them is doing to the heap.
// For a long run, give the program a greater count.
// FOREIGN: inputs/rough.c
// LIBRARY: inputs/plugin.c
// OPT: O2
// FLAGS: -pthread
// ARGS: 1000
// ENV: ROOTLE_WORKERS=2
// ENV: ROOTLE_WORKERS=2 ROOTLE_STRESS=200 ROOTLE_VERIFY=1
// TIMEOUT: 60
// STDOUT: every kind of work was done
#define _GNU_SOURCE
#include "inputs/table.h"
#include <dlfcn.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

enum { THREADS = 64, SLOTS = 256, LEAST_ROUNDS = 10 };
enum { COMPUTE, SHARE, PIPE, SLEEP, CHURN, LOAD_LIBRARY, COLLECT, SPIN, RAW_SLEEP, COPY, JUMP, BE_INTERRUPTED, KINDS };

long spin_holding(List list, long turns), sleep_raw_holding(List list, long microseconds);
void copy_slowly(rootle_ref to, rootle_ref from, long count, long turns);

static List ROOTLE_GC *board;
static pthread_mutex_t board_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t goal;
static long rounds[KINDS];
static _Thread_local sigjmp_buf escape;

static long triangle(long n) { return n * (n + 1) / 2; }

// Trades a young list for whatever another thread left in the old array.
static void share(unsigned slot, long n) {
  List mine = cons(n, count_to(n));
  pthread_mutex_lock(&board_lock);
  List theirs = board[slot];
  board[slot] = cons(mine->value, mine->next);
  pthread_mutex_unlock(&board_lock);
  CHECK(!theirs || sum(theirs->next) == triangle(theirs->value));
}

static void through_pipe(int ends[2], long n) {
  long ROOTLE_GC *sent = rootle_alloc(8, 0), *received = rootle_alloc(8, 0);
  *sent = n;
  CHECK(write(ends[1], (long *)sent, 8) == 8 && poll(&(struct pollfd){ends[0], POLLIN}, 1, -1) == 1);
  CHECK(read(ends[0], (long *)received, 8) == 8 && *received == n);
}

static void *visit(void *handle) {
  CHECK(rootle_thread_attach() == 0);
  long total = sum(cons(0, rootle_handle_get(handle)));
  rootle_handle_free(handle);
  if (total % 2) rootle_thread_detach();
  return (void *)total;
}

static void load_library(long n) {
  void *library = dlopen("./libplugin.so", RTLD_NOW);
  CHECK(library);
  long (*plugin_sum)(long) = dlsym(library, "plugin_sum");
  CHECK(plugin_sum(n) == triangle(n) + 10 && dlclose(library) == 0);
}

// Copies young lists into an old array, in managed code or in foreign code.
static void copy(List ROOTLE_GC *old, long n) {
  List ROOTLE_GC *young = rootle_alloc_array(0, 0, n);
  for (long slot = 0; slot < n; slot++) young[slot] = cons(slot, 0);
  if (n % 2) memcpy(old, young, n * sizeof *old);
  else copy_slowly(old, young, n, 2000 * n);
}

NOINLINE static void jump_from_depth(long depth) {
  List list = count_to(3);
  if (depth == 0) siglongjmp(escape, 1);
  jump_from_depth(depth - 1);
  CHECK(sum(list) == 0);
}

NOINLINE static void jump(long depth) {
  if (sigsetjmp(escape, 0) == 0) jump_from_depth(depth);
}

static void interrupt(int signal) { siglongjmp(escape, 1); }

static void let_timer(int how) {
  sigset_t timer;
  sigemptyset(&timer);
  sigaddset(&timer, SIGALRM);
  CHECK(pthread_sigmask(how, &timer, NULL) == 0);
}

// A tick that was pending comes at once, so most rounds wait for a second one.
NOINLINE static void work_until_interrupted(List ROOTLE_GC *old, long n) {
  for (volatile int ticks = 0; ticks < 2; ticks++) {
    if (sigsetjmp(escape, 1) != 0) continue;
    let_timer(SIG_UNBLOCK);
    for (unsigned step = 0;; step++) step % 64 == n ? copy(old, n) : put(old, step * 67 % TABLE_SLOTS);
  }
}

static int is_finished(void) {
  for (int kind = 0; kind < KINDS; kind++)
    if (LOAD(rounds[kind]) < LEAST_ROUNDS) return 0;
  return rootle_stat("collections") >= goal;
}

static void *work(void *index) {
  CHECK(rootle_thread_attach() == 0);
  unsigned seed = (long)index;
  int ends[2];
  CHECK(pipe(ends) == 0);
  List ROOTLE_GC *own = rootle_alloc_array(0, 0, TABLE_SLOTS);
  while (!is_finished()) {
    long n = 1 + rand_r(&seed) % 30, kind = rand_r(&seed) % KINDS;
    List held = count_to(n);
    switch (kind) {
    case COMPUTE: CHECK(sum(count_to(10 * n)) == triangle(10 * n)); break;
    case SHARE: share(rand_r(&seed) % SLOTS, n); break;
    case PIPE: through_pipe(ends, n); break;
    case SLEEP: CHECK(usleep(10 * n) == 0); break;
    case CHURN: CHECK((long)join(start(visit, rootle_handle_new(held))) == triangle(n)); break;
    case LOAD_LIBRARY: load_library(n); break;
    case SPIN: CHECK(spin_holding(count_to(n), 8000 * n) == triangle(n)); break;
    case RAW_SLEEP: CHECK(sleep_raw_holding(count_to(n), 30 * n) == triangle(n)); break;
    case COPY: copy(own, n); break;
    case JUMP: jump(n); break;
    case BE_INTERRUPTED: work_until_interrupted(own, n), check_table(own); break;
    case COLLECT: n % 4 ? rootle_collect_minor() : rootle_collect(); break;
    }
    CHECK(sum(held) == triangle(n));
    INCREMENT(rounds[kind]);
  }
  return NULL;
}

int main(int count, char **words) {
  rootle_init(NULL);
  goal = strtoull(words[1], NULL, 10);
  board = rootle_alloc_array(0, 0, SLOTS);
  let_timer(SIG_BLOCK);
  signal(SIGALRM, interrupt);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++) threads[i] = start(work, (void *)i);
  for (int i = 0; i < THREADS; i++) join(threads[i]);
  puts("every kind of work was done");
}
