// Ways to wait in libc. This file is built twice: as managed code, and as plain C.
#define _GNU_SOURCE
#include "team.h"
#include <errno.h>
#include <linux/futex.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>

enum { UNTOUCHED = 12345, LONG_WRITE = 1 << 20, BRIEFLY_MS = 10 };
typedef char ROOTLE_GC *Text;

// Each wait gets a fresh one of all these.
static struct {
  int ends[2], word, is_waiting, has_returned;
  pthread_t waiter;
  pthread_mutex_t mutex;
  pthread_rwlock_t rwlock;
  pthread_cond_t condition;
  pthread_barrier_t barrier;
  sem_t semaphore;
  FILE *stream;
} it;

static void send_line(void) { CHECK(write(it.ends[1], "42 ok\n", 6) == 6); }
static void post(void) { CHECK(sem_post(&it.semaphore) == 0); }
static void ignore(int signal) {}
static void interrupt(void) {
  for (; !LOAD(it.has_returned); usleep(1000)) pthread_kill(it.waiter, SIGUSR1);
}

// The buffers are young heap objects, which must not move under the kernel.
static void in_read(void) {
  Text text = rootle_alloc(64, 0);
  CHECK(read(it.ends[0], (char *)text, 64) == 6 && text[4] == 'k');
}

static void in_readv(void) {
  Text a = rootle_alloc(8, 0), b = rootle_alloc(8, 0);
  struct iovec parts[] = {{(char *)a, 3}, {(char *)b, 3}};
  CHECK(readv(it.ends[0], parts, 2) == 6 && a[0] == '4' && b[0] == 'o');
}

static void in_recvfrom(void) {
  Text text = rootle_alloc(64, 0);
  CHECK(recvfrom(it.ends[0], (char *)text, 64, 0, NULL, NULL) == 6 && text[0] == '4');
}

static void in_fgets(void) {
  Text text = rootle_alloc(64, 0);
  CHECK(fgets((char *)text, 64, it.stream) && strcmp((char *)text, "42 ok\n") == 0);
}

static void in_getc(void) { CHECK(getc(it.stream) == '4'); }

static void in_getline(void) {
  char *line = NULL;
  size_t size = 0;
  CHECK(getline(&line, &size, it.stream) == 6);
  free(line);
}

static void in_fscanf(void) {
  int number;
  Text word = rootle_alloc(8, 0);
  CHECK(fscanf(it.stream, "%d %7s", &number, (char *)word) == 2 && number == 42 && word[1] == 'k');
}

static void in_write(void) {
  Text text = rootle_alloc(LONG_WRITE, 0);
  CHECK(write(it.ends[0], (char *)text, LONG_WRITE) == LONG_WRITE);
}

static void drain(void) {
  static char sink[1 << 16];
  for (long left = LONG_WRITE; left > 0; rootle_collect_minor()) left -= read(it.ends[1], sink, sizeof sink);
}

static void hold_stream(void) { flockfile(it.stream); }
static void release_stream(void) { funlockfile(it.stream); }

// More integers and doubles than there are registers for.
static void in_fprintf(void) {
  Text word = rootle_alloc(8, 0);
  word[0] = 'w';
  const char *format = "%s%d%d%d%d%d%d%d%d %g%g%g%g%g%g%g%g%g";
  CHECK(fprintf(it.stream, format, (char *)word, 1, 2, 3, 4, 5, 6, 7, 8, 1., 2., 3., 4., 5., 6., 7., 8., 9.) == 19);
  char written[32] = {0};
  CHECK(fflush(it.stream) == 0 && read(it.ends[1], written, sizeof written) == 19);
  CHECK(strcmp(written, "w12345678 123456789") == 0);
}

static void in_poll(void) { CHECK(poll(&(struct pollfd){it.ends[0], POLLIN}, 1, -1) == 1); }

static void in_select(void) {
  fd_set set;
  FD_ZERO(&set);
  FD_SET(it.ends[0], &set);
  CHECK(select(it.ends[0] + 1, &set, NULL, NULL, NULL) == 1);
}

static void in_epoll(void) {
  int set = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  CHECK(epoll_ctl(set, EPOLL_CTL_ADD, it.ends[0], &event) == 0);
  CHECK(epoll_wait(set, &event, 1, -1) == 1 && close(set) == 0);
}

static void in_sleep(void) {
  CHECK(sleep(1000) > 0);
  errno = UNTOUCHED;
}

static void in_pause(void) {
  CHECK(pause() == -1 && errno == EINTR);
  errno = UNTOUCHED;
}

static void *wait_for_post(void *result) { return sem_wait(&it.semaphore) == 0 ? result : NULL; }
static void in_semaphore(void) { CHECK(wait_for_post(&it)); }
static void in_join(void) { CHECK(join(start(wait_for_post, &it)) == &it); }
static int wait_in_c11(void *unused) { return 7 + sem_wait(&it.semaphore); }

static void in_c11_join(void) {
  thrd_t thread;
  int result;
  CHECK(thrd_create(&thread, wait_in_c11, NULL) == thrd_success);
  CHECK(thrd_join(thread, &result) == thrd_success && result == 7);
}

static void lock(void) { CHECK(pthread_mutex_lock(&it.mutex) == 0); }
static void unlock(void) { CHECK(pthread_mutex_unlock(&it.mutex) == 0); }
static void in_mutex(void) { lock(), unlock(); }
static void lock_for_writing(void) { CHECK(pthread_rwlock_wrlock(&it.rwlock) == 0); }
static void unlock_rwlock(void) { CHECK(pthread_rwlock_unlock(&it.rwlock) == 0); }
static void in_rwlock(void) { CHECK(pthread_rwlock_rdlock(&it.rwlock) == 0); }
static void in_barrier(void) { CHECK(pthread_barrier_wait(&it.barrier) <= 0); }

static void in_condition(void) {
  lock();
  while (!it.word) CHECK(pthread_cond_wait(&it.condition, &it.mutex) == 0);
  unlock();
}

static void signal_condition(void) {
  lock();
  it.word = 1;
  pthread_cond_signal(&it.condition);
  unlock();
}

// The mask is the call's seventh argument, and the kernel refuses zero for it.
static void in_futex(void) {
  long result = syscall(SYS_futex, &it.word, FUTEX_WAIT_BITSET_PRIVATE, 0, NULL, NULL, 1);
  CHECK(result == 0 || errno == EAGAIN);
  errno = UNTOUCHED;
}

static void wake_futex(void) {
  STORE(it.word, 1);
  syscall(SYS_futex, &it.word, FUTEX_WAKE_PRIVATE, 1);
}

static void in_waitpid(void) {
  char byte;
  int status;
  pid_t child = fork();
  if (child == 0) _exit(read(it.ends[0], &byte, 1) + 2);
  CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
}

// These end by themselves, in the midst of collections.
static void until_timeouts(void) {
  struct timespec brief = {0, BRIEFLY_MS * 1000000}, now;
  CHECK(nanosleep(&brief, NULL) == 0 && usleep(BRIEFLY_MS * 1000) == 0);
  CHECK(poll(NULL, 0, BRIEFLY_MS) == 0 && errno == UNTOUCHED);
  for (int i = 0; i < 200; i++) {
    clock_gettime(CLOCK_REALTIME, &now);
    CHECK(sem_timedwait(&it.semaphore, &now) == -1 && errno == ETIMEDOUT);
    CHECK(close(-1) == -1 && count_to(3) && errno == EBADF);
  }
  errno = UNTOUCHED;
}

// Its flags are its seventh argument. They ask for numbers, so nothing is looked up.
static void with_seven_arguments(void) {
  struct sockaddr_in address = {AF_INET, htons(80), {htonl(INADDR_LOOPBACK)}};
  char host[32], port[8];
  int flags = NI_NUMERICHOST | NI_NUMERICSERV;
  CHECK(getnameinfo((struct sockaddr *)&address, sizeof address, host, 32, port, 8, flags) == 0);
  CHECK(strcmp(host, "127.0.0.1") == 0 && strcmp(port, "80") == 0);
}

static const struct Wait {
  void (*wait)(void), (*release)(void), (*prepare)(void);
} waits[] = {
    {in_read, send_line},     {in_readv, send_line},
    {in_recvfrom, send_line}, {in_fgets, send_line},
    {in_getc, send_line},     {in_getline, send_line},
    {in_fscanf, send_line},   {in_poll, send_line},
    {in_select, send_line},   {in_epoll, send_line},
    {in_waitpid, send_line},  {in_write, drain},
    {in_sleep, interrupt},    {in_pause, interrupt},
    {in_semaphore, post},     {in_join, post},
    {in_c11_join, post},      {in_condition, signal_condition},
    {in_barrier, in_barrier}, {in_futex, wake_futex},
    {in_mutex, unlock, lock}, {in_rwlock, unlock_rwlock, lock_for_writing},
    {until_timeouts},         {in_fprintf, release_stream, hold_stream},
    {with_seven_arguments},
};

static void *waiter(void *wait) {
  CHECK(rootle_thread_attach() == 0);
  List kept = count_to(10);
  STORE(it.is_waiting, 1);
  errno = UNTOUCHED;
  ((struct Wait *)wait)->wait();
  CHECK(errno == UNTOUCHED && sum(kept) == 55);
  STORE(it.has_returned, 1);
  rootle_thread_detach();
  return NULL;
}

// A waiter is released only after collections, so one that held them up would wait for ever.
static void try(const struct Wait *wait) {
  memset(&it, 0, sizeof it);
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, it.ends) == 0);
  it.stream = fdopen(it.ends[0], "r+");
  static char buffer[BUFSIZ];
  setvbuf(it.stream, buffer, _IOFBF, sizeof buffer);
  sem_init(&it.semaphore, 0, 0);
  pthread_barrier_init(&it.barrier, NULL, 2);
  if (wait->prepare) wait->prepare();

  it.waiter = start(waiter, (void *)wait);
  while (!LOAD(it.is_waiting)) usleep(100);
  for (int i = 0; i < 3; i++) usleep(1000), collect_both_ways();
  if (wait->release) {
    CHECK(!LOAD(it.has_returned));
    wait->release();
  }
  while (!LOAD(it.has_returned)) collect_both_ways();
  join(it.waiter);
  fclose(it.stream);
  close(it.ends[1]);
}

#ifdef ROOTLE_MANAGED
#define wait_in_every_way wait_in_managed_code
#else
#define wait_in_every_way wait_in_plain_c
#endif

int wait_in_every_way(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
  int count = sizeof waits / sizeof *waits;
  for (int i = 0; i < count; i++) try(&waits[i]);
  return count;
}
