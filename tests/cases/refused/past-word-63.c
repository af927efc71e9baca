// ref_words has no bit for a word past the 64th.
// OPT: O2
// VARIANT: constant
// VARIANT: loop -DLOOP
// REFUSED: in function `make`: a reference is stored in word 99 of an object, and ref_words describes only words 0 to 63
// REFUSED: cure: allocate it with rootle_alloc_array
#include "check.h"

rootle_ref make(List list) {
  List ROOTLE_GC *lists = rootle_alloc(100 * sizeof(List), ~0ull);
#ifdef LOOP
  for (int i = 0; i < 100; i++) lists[i] = list;
#else
  lists[99] = list;
#endif
  return lists;
}
