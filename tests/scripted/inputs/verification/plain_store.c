// Foreign code that should have used rootle_store.
#include "check.h"

void store_new(List holder, long value) { holder->next = cons(value, 0); }
