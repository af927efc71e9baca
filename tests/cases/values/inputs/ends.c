// Foreign code that makes pointers just past objects.
#include "check.h"

long hold_only_the_end(List (*make)(void), void (*churn)(void)) {
  List volatile end = make() + 1;
  churn();
  return sum(end - 1);
}

List noted_end(List cell) {
  rootle_note_end(cell + 1);
  return cell + 1;
}

void store_end(rootle_ref *slice, List cell) { rootle_store(slice, cell + 1); }
