// Makes the mistake that its argument names.
#include "check.h"
#include <pthread.h>
#include <string.h>

static void *allocate(void *unused) {
  rootle_alloc(16, 1);
  return NULL;
}

int main(int count, char **words) {
  const char *mistake = words[1];
  if (!strcmp(mistake, "alloc-before-init")) return sum(count_to(1));
  if (!strcmp(mistake, "collect-before-init")) rootle_collect();
  if (rootle_init(NULL) != 0) return 1;

  pthread_t thread;
  if (!strcmp(mistake, "exhaust")) return sum(count_to(10000000)) == 0;
  if (!strcmp(mistake, "huge")) rootle_alloc(strtoull(words[2], NULL, 0), 0);
  if (!strcmp(mistake, "huge-array")) rootle_alloc_array(8, 0, strtoull(words[2], NULL, 0));
  if (!strcmp(mistake, "unattached") && pthread_create(&thread, NULL, allocate, NULL) == 0)
    pthread_join(thread, NULL);
}
