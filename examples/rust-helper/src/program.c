// The managed side: what a frontend would generate. It counts the words of a sentence.
#include <rootle.h>
#include <stdio.h>

typedef struct Count ROOTLE_GC *Count;
struct Count { rootle_ref table; long times; };

// In main.rs.
rootle_ref table_new(void);
rootle_ref table_get(rootle_ref table, const char *name);
void table_set(rootle_ref table, const char *name, rootle_ref value);

static long times_said(const char *wanted) {
  static const char *const words[] = {"the", "cat", "saw", "the", "other", "cat", "on", "the", "mat"};
  rootle_ref table = table_new();
  for (int i = 0; i < 9; i++) {
    Count count = table_get(table, words[i]);
    if (!count) {
      count = rootle_alloc(sizeof(struct Count), 1);
      count->table = table; // a cycle through Rust's map
      table_set(table, words[i], count);
    }
    count->times++;
  }
  rootle_collect_minor();
  Count count = table_get(table, wanted);
  return count->times;
}

void program_main(void) {
  printf("the: %ld\n", times_said("the"));
  printf("cat: %ld\n", times_said("cat"));
  printf("mat: %ld\n", times_said("mat"));
  fflush(stdout); // Rust has a buffer of its own
}
