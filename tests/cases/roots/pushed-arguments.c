// Arguments pushed for a call shift the caller's slots, and the stack map's frame size leaves them out.
// VARIANT: stored
// VARIANT: pushed -mllvm -no-x86-call-frame-opt=false
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 385 55 6
#include "check.h"

NOINLINE long weigh(List a, List b, List c, List d, List e, List f, List g, List h, List i, List j) {
  count_to(3);
  return a->value + 2 * b->value + 3 * c->value + 4 * d->value + 5 * e->value + 6 * f->value +
         7 * g->value + 8 * h->value + 9 * i->value + 10 * j->value;
}

NOINLINE static List nth(List list, int index) { return index ? nth(list->next, index - 1) : list; }

NOINLINE long spread(List list, long *total) {
  long weight = weigh(list, nth(list, 1), nth(list, 2), nth(list, 3), nth(list, 4), nth(list, 5),
                      nth(list, 6), nth(list, 7), nth(list, 8), nth(list, 9));
  *total = sum(list);
  return weight;
}

int main(void) {
  rootle_init(NULL);
  List kept = count_to(3);
  long total, weight = spread(count_to(10), &total);
  printf("%ld %ld %ld\n", weight, total, sum(kept));
}
