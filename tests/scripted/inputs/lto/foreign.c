// Plain machine code, which calls merged code and is called by it.
#include "check.h"

long value_of(List list);

void show(long total, List list) { printf("%ld %ld\n", total, value_of(list)); }
