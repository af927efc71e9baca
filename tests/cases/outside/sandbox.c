// A filter that is installed after start-up refuses, one by one, the system calls that collections prefer.
// ARCH: x86_64
// FOREIGN: inputs/store.c
// FLAGS: -pthread
// STDOUT: done
#include "inputs/watch.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void refuse(unsigned call) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
}

static sem_t started, finished;

static void *hold_a_list(void *unused) {
  rootle_thread_attach();
  List list = count_to(10);
  sem_post(&started);
  while (sem_wait(&finished) != 0) {}
  CHECK(sum(list) == 55);
  return NULL;
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  pthread_t thread;
  CHECK(sem_init(&started, 0, 0) == 0 && sem_init(&finished, 0, 0) == 0);
  CHECK(pthread_create(&thread, NULL, hold_a_list, NULL) == 0 && sem_wait(&started) == 0);
  long before = living();
  const unsigned calls[] = {SYS_membarrier, SYS_process_vm_readv, SYS_pread64};
  for (size_t index = 0; index < sizeof calls / sizeof *calls; index++) {
    refuse(calls[index]);
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fill(page, 0, 100);
    errno = 0;
    CHECK(is_filled(page, 100) && living() == before + 100 && errno == 0);
    CHECK(syscall(SYS_munmap, page, 4096) == 0 && living() == before);
  }
  CHECK(sem_post(&finished) == 0 && pthread_join(thread, NULL) == 0);
  puts("done");
}
