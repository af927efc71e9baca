// Code that the vectorisers change, and a program that tells how floating point is set up.
#include <float.h>
#include <stdio.h>

void in_loop(int *restrict to, const int *restrict from) {
  for (int i = 0; i < 1000; i++) to[i] += from[i];
}

void in_block(double *restrict to, const double *restrict from) {
  to[0] *= from[0];
  to[1] *= from[1];
}

int main(void) {
#ifdef __FAST_MATH__
  printf("fast, ");
#endif
  volatile double smallest = DBL_MIN, half = smallest / 2;
  puts(half == 0 ? "flushes" : "keeps");
}
