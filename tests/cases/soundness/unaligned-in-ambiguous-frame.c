// An array of no fixed size makes the frame ambiguous, and a scan of aligned words would miss these references.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: 17
#include "check.h"

struct __attribute__((packed)) Entry {
  char tag;
  List list;
};

static volatile long length = 10;

int main(void) {
  rootle_init(NULL);
  struct Entry entries[length];
  entries[0].list = count_to(3);
  entries[0].list->next->next->next = count_to(4);
  entries[1] = entries[0];
  entries[0].list = count_to(1);
  for (int i = 0; i < 4; i++) rootle_collect();
  long total = sum(entries[length - 9].list) + sum(entries[length - 10].list);
  printf("%ld\n", total);
}
