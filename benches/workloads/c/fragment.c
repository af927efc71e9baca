/* Objects of very different lifetimes, whose sizes change from phase to phase,
   so that each phase leaves scattered survivors and holes of the wrong size. */
#include "text.h"
#include "workload.h"

enum { PHASES = 12 };

static long pick_length(uint64_t *random, long phase) {
  if (random_below(random, 2048) == 0)
    return 8192 + random_below(random, 57344);
  long shortest = 16L << 2 * (phase % 3);
  return shortest + random_below(random, 3 * shortest);
}

int main(int argc, char **argv) {
  long sizes[2], checksum = 0;
  workload_start(argc, argv, "SLOTS STEPS_PER_PHASE", 2, sizes);
  uint64_t random = 1;
  Text HEAP *HEAP *slots = new_references((size_t)sizes[0]);
  for (long phase = 0; phase < PHASES; phase++) {
    for (long step = 0; step < sizes[1]; step++) {
      /* Low slots are replaced often, high ones seldom. */
      long slot = random_below(&random, 1 + random_below(&random, sizes[0]));
      if (slots[slot])
        checksum = mix(checksum, text_stamp(slots[slot]));
      Text HEAP *text = stamped_text(pick_length(&random, phase), step);
      slots[slot] = text;
    }
    sample_live_bytes();
  }
  printf("%ld\n", checksum);
  return 0;
}
