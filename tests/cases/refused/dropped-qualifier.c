// clang attaches the qualifier to the struct, and silently makes `Box` a plain pointer.
// OPT: O2
// REFUSED: dropped-qualifier.c:9: ROOTLE_GC has no effect straight after a closing brace
// REFUSED: cure: name the struct first
#include <rootle.h>

typedef struct {
  long value;
} ROOTLE_GC *Box;

Box new_box(void) { return (Box)rootle_alloc(sizeof(long), 0); }
