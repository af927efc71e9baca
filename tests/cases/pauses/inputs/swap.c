// Swaps two references as a barrier would that passes over old objects.
#include "check.h"

void swap_unseen(List *one, List *other) {
  List held = *one;
  *one = *other;
  *other = held;
}
