// A reference is stored in a word that the allocation's constant ref_words leaves out.
// VARIANT: direct -DDIRECT
// VARIANT: debug -DDIRECT -g
// VARIANT: by-a-wrapper -DWRAPPER
// VARIANT: by-a-setter -DSETTER
// VARIANT: in-a-prefix -DPREFIX
// REFUSED: undeclared-word.c:...: a reference is stored in word 1 of an object whose ref_words, 0x1, leaves that word out
#include "check.h"

struct Pair { List left, right; };
typedef struct Pair ROOTLE_GC *Pair;

static rootle_ref allocate(size_t bytes, uint64_t ref_words) { return rootle_alloc(bytes, ref_words); }
static void set_right(Pair pair, List list) { pair->right = list; }

Pair make(List list) {
#if defined WRAPPER
  Pair pair = allocate(sizeof *pair, 1);
#elif defined PREFIX
  Pair pair = rootle_alloc_array(sizeof *pair, 1, 3);
#else
  Pair pair = rootle_alloc(sizeof *pair, 1);
#endif
  pair->left = list;
#ifdef SETTER
  set_right(pair, list);
#else
  pair->right = list;
#endif
  return pair;
}
