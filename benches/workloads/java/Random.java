/** The generator of workload.h. */
final class Random {
  private long state = 1;

  int below(long bound) {
    state = (state * 0x5DEECE66DL + 11) & 0xFFFFFFFFFFFFL;
    return (int) ((state >> 17) * bound >> 31);
  }
}
