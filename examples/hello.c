// Builds and drops many lists while one stays alive. To see the collections:
//
//   ROOTLE_LOG=1 rootle run examples/hello.c
#include <rootle.h>
#include <stdio.h>

typedef struct Cell ROOTLE_GC *List;

struct Cell {
  List next;
  long value;
};

static List count_to(long length) {
  List list = 0;
  for (long value = length; value > 0; value--) {
    List cell = rootle_alloc(sizeof(struct Cell), 1 << 0); // Word 0 holds a reference.
    cell->next = list;
    cell->value = value;
    list = cell;
  }
  return list;
}

static long sum(List list) {
  long total = 0;
  for (; list; list = list->next) total += list->value;
  return total;
}

int main(void) {
  if (rootle_init(NULL) != 0) return 1;

  List kept = count_to(100);
  long dropped = 0;
  for (int round = 0; round < 1000; round++) dropped += sum(count_to(1000));
  rootle_collect();

  printf("The dropped lists summed to %ld, and the kept one sums to %ld.\n", dropped, sum(kept));
  printf("%lu collections moved %lu objects.\n", rootle_stat("collections"),
         rootle_stat("objects_moved"));
}
