#include <rootle.h>

void store_number(long ROOTLE_GC *to, long number) { *to = number; }
