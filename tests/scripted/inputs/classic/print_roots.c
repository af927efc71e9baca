// Prints each root that Rootle's walker finds: its slot, its object, and the object's first word.
#include <rootle.h>
#include <stdio.h>

static int print_frame(const rootle_frame *frame, void *unused) {
  for (size_t i = 0; i < frame->root_count; i++) {
    void **slot = frame->roots[i].slot;
    printf("walker: %p %p %ld\n", (void *)slot, *slot, *(long *)*slot);
  }
  return 0;
}

void print_roots(void) {
  rootle_visit_frames(NULL, print_frame, NULL);
  fflush(stdout);
}
