// Foreign code that never reaches a safepoint. Each function returns its list's sum once `*go` is set.
#include "raw-calls.h"
#include "team.h"
#include <errno.h>
#include <linux/futex.h>
#include <string.h>

long spin(List list, int *go) {
  while (!LOAD(*go)) {
  }
  return sum(list);
}

// The only reference is in a vector register, or on its way to one.
long spin_with_a_vector(List list, int *go) {
#ifdef __x86_64__
  __asm__ volatile("movq %0, %%xmm9\n xor %0, %0\n 1: cmpl $0, (%1)\n je 1b\n movq %%xmm9, %0" : "+r"(list) : "r"(go) : "xmm9", "memory");
#else
  __asm__ volatile("fmov d20, %0\n 1: ldr %w0, [%1]\n cbz %w0, 1b\n fmov %0, d20" : "+&r"(list) : "r"(go) : "v20", "memory");
#endif
  return sum(list);
}

// A loop over two arrays may know one only by its distance from the other.
long spin_with_a_distance(List list, int *go) {
  long distance = (char *)list - (char *)go;
  __asm__ volatile("" : "+r"(distance));
  while (!LOAD(*go)) __asm__ volatile("" : "+r"(distance), "+r"(go));
  return sum((List)((char *)go + distance));
}

long copy_for_ever(List list, int *go) {
  static char from[1 << 16], to[sizeof from];
  void *(*volatile copy)(void *, const void *, size_t) = memcpy;
  while (!LOAD(*go)) copy(to, from, sizeof from);
  return sum(list);
}

// It is nearly always in the runtime, but at no safepoint.
long ask_for_ever(List list, int *go) {
  while (!LOAD(*go)) rootle_stat("pause_max_ns");
  return sum(list);
}

long wait_on_a_raw_futex(List list, int *go) {
  while (!LOAD(*go)) raw_call(SYS_futex, (long)go, FUTEX_WAIT_PRIVATE, 0, 0);
  return sum(list);
}

// The barrier comes long after the store, and nothing else holds the young list meanwhile.
long store_and_spin(rootle_ref *old, int *go) {
  *(rootle_ref volatile *)old = count_to(10);
  count_to(1);
  STORE(go[1], 1);
  while (!LOAD(*go)) {
  }
  rootle_remember_range(old, sizeof *old);
  return sum(*(List volatile *)old);
}

// Returns how the call ended: it must not be by EINTR.
long sleep_raw(long milliseconds) {
  struct timespec time = {.tv_nsec = milliseconds * 1000000};
  return raw_call(SYS_nanosleep, (long)&time, 0, 0, 0);
}

long read_raw(int file, char *to) { return raw_call(SYS_read, file, (long)to, 8, 0); }

// Assembly with no CFI.
#ifdef __x86_64__
__asm__(".text\n.globl spin_in_assembly\nspin_in_assembly: push %rdi\n xor %edi, %edi\n"
        "1: cmpl $0, (%rsi)\n je 1b\n pop %rdi\n jmp spin");
#else
__asm__(".text\n.globl spin_in_assembly\nspin_in_assembly: str x0, [sp, #-16]!\n"
        "1: ldr w0, [x1]\n cbz w0, 1b\n ldr x0, [sp], #16\n b spin");
#endif
