// A frame that holds an SVE vector is stepped, so the roots beyond it stay exact.
// ARCH: aarch64
// FOREIGN: inputs/scalable.c -march=armv8.2-a+sve -fomit-frame-pointer
// OPT: O2
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 4 55
#include "check.h"

long with_scalable_frame(long (*callback)(void));

static int count_managed(const rootle_frame *frame, void *count) {
  *(long *)count += frame->managed && frame->root_count > 0;
  return 0;
}

static long collect(void) {
  long frames_with_roots = 0;
  rootle_collect();
  rootle_visit_frames(NULL, count_managed, &frames_with_roots);
  return frames_with_roots > 0;
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(10);
  long result = with_scalable_frame(collect);
  printf("%ld %ld\n", result, sum(kept));
}
