#include "check.h"

void link_without_barrier(List from, List to) { from->next = to; }
