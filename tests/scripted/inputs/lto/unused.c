// A member that the link must leave in its archive, unless it takes the whole of it.
#include <stdio.h>

__attribute__((constructor)) static void announce(void) { puts("unused"); }
