/* The peak resident memory of a program that allocates a thousand objects. */
#include "list.h"
#include "probe.h"

int main(void) {
  collector_start();
  List HEAP *list = NULL;
  for (long i = 0; i < 1000; i++)
    list = cons(i, list);
  printf("%ld\n", list_checksum(0, list));
  report("peak_mib", status_mib("VmHWM:"));
  return 0;
}
