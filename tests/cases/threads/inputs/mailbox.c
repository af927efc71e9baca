// Hands lists over through slots in waiting frames, as a channel library would.
#include "check.h"

void post(List *slot, List list) { *slot = list; }

List await_in_foreign_frame(List **slot, void (*wait)(void *), void *argument) {
  List own = 0;
  *slot = &own;
  wait(argument);
  *slot = NULL;
  return own;
}
