#include "list.h"
#include <stdio.h>

int main(int count, char **words) {
  rootle_init(NULL);
  List list = count_to(LENGTH);
  rootle_collect();
  printf("%ld, %s", total(list), rootle_stat("objects_moved") ? "moved" : "unmoved");
  for (int i = 1; i < count; i++) printf(" [%s]", words[i]);
  puts("");
  return count - 1;
}
