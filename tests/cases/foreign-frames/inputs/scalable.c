// It spills a vector across the call, so its frame's size depends on the processor.
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

long with_scalable_frame(long (*callback)(void)) {
  static int64_t numbers[64] = {1, 2};
  svint64_t vector = svld1(svptrue_b64(), numbers);
  __asm__ volatile("" : "+w"(vector));
  long result = callback();
  return result + svaddv(svptrue_b64(), vector);
}
#endif
