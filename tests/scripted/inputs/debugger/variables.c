// Variables of each kind, alive or dead, around collections that move their objects.
#include "check.h"

struct Both { List list; int count; };

void pause_here(void) {}

long weigh(List list, long scale, struct Both both) {
  long total = 0;
  List unused = list->next;
  List lists[2] = {cons(7, 0), 0};
  char name[16] = "label";
  rootle_collect();
  pause_here();
  for (List at = list; at; at = at->next) total += at->value * scale;
  return total + both.count + (unused == lists[1]) + name[15];
}

int main(void) {
  rootle_init(NULL);
  List numbers = count_to(3), other = count_to(4);
  struct Both both = {other, 2};
  printf("%ld\n", weigh(numbers, 10, both));
}
