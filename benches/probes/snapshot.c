/* Writes a heap snapshot of OBJECTS objects to $SNAPSHOT. SHAPE 0 is a list. In 1 each cell also
   refers to the one after it, and in 2 to any earlier one. */
#include "probe.h"

typedef struct Cell {
  struct Cell HEAP *next;
  struct Cell HEAP *other;
} Cell;

Cell HEAP *newest;

int main(int argc, char **argv) {
  long sizes[2];
  workload_start(argc, argv, "OBJECTS SHAPE", 2, sizes);
  Cell HEAP *HEAP *all = rootle_alloc_array(0, 0, (size_t)sizes[0]);
  uint64_t random = 1;
  for (long i = 0; i < sizes[0]; i++) {
    Cell HEAP *cell = all[i] = rootle_alloc(sizeof(Cell), 3);
    cell->next = newest;
    if (sizes[1] == 1 && newest)
      newest->other = cell;
    if (sizes[1] == 2)
      cell->other = all[random_below(&random, i + 1)];
    newest = cell;
  }
  for (long i = 0; i < sizes[0]; i++)
    all[i] = NULL;
  require(rootle_write_heap_snapshot(getenv("SNAPSHOT")) == 0, "cannot write the snapshot");
  return 0;
}
