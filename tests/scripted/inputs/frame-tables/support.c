// Managed code, whose own frames keep nothing once they have returned.
#include "check.h"

void plain(void), dynamic(long bytes), realigned(void);

static uintptr_t hidden_addresses[8];

void fill(void **root, long number) {
  List list = cons(number, count_to(3));
  hidden_addresses[number] = ~(uintptr_t)list;
  *(volatile uintptr_t *)root = (uintptr_t)list;
}

void report(void **root) {
  uintptr_t address = *(volatile uintptr_t *)root;
  List list = (List)address;
  CHECK(sum(list->next) == 6);
  printf("%ld %s\n", list->value, address == ~hidden_addresses[list->value] ? "stayed" : "moved");
}

void escape(void *memory) {}

void collect_with_arguments(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  rootle_collect_minor();
  CHECK(i == 9 && j == 10);
}

void managed(void (*callback)(void)) {
  List list = count_to(4);
  callback();
  CHECK(sum(list) == 10);
}

int main(void) {
  rootle_init(NULL);
  plain();
  dynamic(100);
  realigned();
  CHECK(rootle_stat("minor_collections") == 0);
}
