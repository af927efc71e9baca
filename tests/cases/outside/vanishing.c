// Noted memory may go away unseen, or be protected for a while.
// FOREIGN: inputs/store.c
// LIBRARY: inputs/buffer.c
// ENV: ROOTLE_VERIFY=1
// STDOUT: done
#include "inputs/watch.h"
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES = 1 << 16 };

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  char *pages = mmap(NULL, 2L * BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  fill(pages, 0, 100);
  store_box(pages + BYTES - 3, 7);
  // Under qemu, /proc shows other addresses than the program sees.
  CHECK(mprotect(pages, 2L * BYTES, IS_EMULATED ? PROT_READ : PROT_NONE) == 0);
  churn();
  CHECK(living() == 101 && mprotect(pages, 2L * BYTES, PROT_READ) == 0);
  CHECK(is_filled(pages, 100) && stored_value(pages + BYTES - 3) == 7);
  CHECK(syscall(SYS_munmap, pages + BYTES, BYTES) == 0 && living() == 100);
  CHECK(syscall(SYS_munmap, pages, BYTES) == 0 && living() == 0);

  void *library = dlopen("./libbuffer.so", RTLD_NOW);
  CHECK(library);
  fill(dlsym(library, "buffer"), 0, 10);
  CHECK(is_filled(dlsym(library, "buffer"), 10) && living() == 10);
  CHECK(dlclose(library) == 0 && living() == 0);
  puts("done");
}
