// The managed side: what a frontend would generate. It counts the words of a sentence.
#include <rootle.h>
#include <stdio.h>

typedef struct Symbol ROOTLE_GC *Symbol;
struct Symbol { long count; char name[]; };

typedef struct Cell ROOTLE_GC *List;
struct Cell { Symbol symbol; List next; };

List split_into_symbols(const char *text); // in main.rs

void program_main(void) {
  rootle_init(NULL);
  List words = split_into_symbols("the cat saw the other cat on the mat");
  rootle_collect();
  for (List word = words; word; word = word->next) word->symbol->count++;

  for (List word = words; word; word = word->next) {
    if (word->symbol->count > 0) printf("%s: %ld\n", word->symbol->name, word->symbol->count);
    word->symbol->count = 0;
  }
  printf("objects moved: %lu\n", rootle_stat("objects_moved"));
}
