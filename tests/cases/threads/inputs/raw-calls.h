// System calls that go past libc.
#pragma once
#include <sys/syscall.h>

static inline long raw_call(long number, long first, long second, long third, long fourth) {
#ifdef __x86_64__
  register long r10 __asm__("r10") = fourth, r8 __asm__("r8") = 0;
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8) : "rcx", "r11", "memory");
  return number;
#else
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third, x3 __asm__("x3") = fourth, x4 __asm__("x4") = 0;
  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
  return x0;
#endif
}
