/** The twin of fragment.c. */
final class Fragment {
  static final int PHASES = 12;

  static int pickLength(Random random, int phase) {
    if (random.below(2048) == 0) {
      return 8192 + random.below(57344);
    }
    int shortest = 16 << 2 * (phase % 3);
    return shortest + random.below(3 * shortest);
  }

  static long run(int slotCount, int stepsPerPhase) {
    long checksum = 0;
    Random random = new Random();
    byte[][] slots = new byte[slotCount][];
    for (int phase = 0; phase < PHASES; phase++) {
      for (int step = 0; step < stepsPerPhase; step++) {
        int slot = random.below(1 + random.below(slotCount));
        if (slots[slot] != null) {
          checksum = Workload.mix(checksum, Text.stamp(slots[slot]));
        }
        slots[slot] = Text.stamped(pickLength(random, phase), step);
      }
    }
    return checksum;
  }

  public static void main(String[] arguments) {
    Workload.run(arguments, sizes -> run(sizes[0], sizes[1]));
  }
}
