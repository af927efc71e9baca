// What an ambiguous word points at or into is kept and stays, for as long as the word's object lives.
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=30 ROOTLE_VERIFY=1 ROOTLE_WORKERS=2
// VARIANT: plain
// VARIANT: tagged -DTAG=0x2a00000000000002 -g
// STDERR: verification warns ..., but its layout does not list byte 16
// STDOUT: ambiguous words kept
#include "check.h"

#ifndef TAG
#define TAG 0
#endif

typedef long ROOTLE_GC *Words;

static NOINLINE long address_of(List list) { return (long)list; }
static NOINLINE long sum_at(long word) { return sum((List)(word - TAG)); }

static NOINLINE void churn(void) {
  for (int round = 0; round < 2; round++) {
    rootle_collect_minor();
    count_to(100);
    rootle_collect();
  }
}

static NOINLINE void fill(Words words, long index, long offset) {
  words[index] = address_of(count_to(4)) + TAG + offset;
}

static void kept_in_place(void) {
  static const long counts[] = {3, 100, 5000};
  for (int i = 0; i < 3; i++) {
    long last = counts[i] - 1;
    Words words = rootle_alloc_ambiguous(8 * counts[i]);
    fill(words, 0, 0);
    fill(words, 1, 8);
    fill(words, last, sizeof(struct Cell) - 1 - (TAG & 7));
    churn();
    CHECK(sum_at(words[0]) == 10 && sum_at(words[1] - 8) == 10);
    CHECK(sum_at(words[last] - sizeof(struct Cell) + 1 + (TAG & 7)) == 10);
  }
}

static long hidden_address;
static List neighbour;

static NOINLINE void make_neighbours(Words words) {
  words[0] = address_of(cons(1, 0)) + TAG;
  neighbour = cons(2, 0);
  hidden_address = ~address_of(neighbour);
}

static void neighbours_move(void) {
  Words words = rootle_alloc_ambiguous(8);
  make_neighbours(words);
  rootle_collect_minor();
  CHECK(sum_at(words[0]) == 1 && neighbour->value == 2);
  CHECK(address_of(neighbour) != ~hidden_address);
}

static NOINLINE void set(Words to, long index, long word) { to[index] = word; }
static NOINLINE void add(Words to, long base, long offset) { to[0] = base + offset; }
static NOINLINE void copy(Words to, Words from, long count) {
  for (long i = 0; i < count; i++) to[i] = from[i];
}
static NOINLINE void copy_as_double(double ROOTLE_GC *to, double ROOTLE_GC *from) { *to = *from; }

static NOINLINE Words capture(long word) {
  rootle_collect_minor();
  Words closure = rootle_alloc_ambiguous(8 * 40);
  closure[0] = word;
  return closure;
}

static NOINLINE Words new_closure(void) { return capture(address_of(count_to(4)) + TAG); }

static void stores_of_numbers(void) {
  Words old = rootle_alloc_ambiguous(8 * 40), large = rootle_alloc_ambiguous(80000);
  for (int way = 0; way < 5; way++) {
    churn();
    Words young = rootle_alloc_ambiguous(8 * 40);
    fill(young, 0, 0);
    if (way == 0) set(old, 0, young[0]), set(large, 9000, young[0]);
    if (way == 1) add(old, young[0] - 64, 64);
    if (way == 2) copy(old, young, 40);
    if (way == 3) copy_as_double((double ROOTLE_GC *)old, (double ROOTLE_GC *)young);
    if (way == 4) copy(old, new_closure(), 1);
    young[0] = 0;
    rootle_collect_minor();
    count_to(100);
    CHECK(sum_at(old[0]) == 10 && sum_at(large[9000]) == 10);
  }
}

static NOINLINE rootle_ref weak_cycle(void) {
  Words first = rootle_alloc_ambiguous(8), second = rootle_alloc_ambiguous(8);
  first[0] = (long)second;
  second[0] = (long)first;
  return rootle_weak_new(first);
}

static void cycles_die(void) {
  rootle_ref ROOTLE_GC *weak = rootle_alloc_array(0, 0, 100);
  for (int i = 0; i < 100; i++) weak[i] = weak_cycle();
  rootle_collect();
  for (int i = 0; i < 100; i++) CHECK(!rootle_weak_get(weak[i]));
}

// Words that point at headers, holes, dead objects and copies that are being made.
static void any_number_is_harmless(void) {
  Words words = rootle_alloc_ambiguous(8 * 4000);
  for (int round = 0; round < 4; round++) {
    List list = count_to(200);
    long start = address_of(list) - 50000;
    for (long i = 0; i < 4000; i++) words[i] = start + 37 * i;
    churn();
    CHECK(sum(list) == 20100 && words[3999] - words[0] == 37 * 3999);
  }
}

struct Table {
  List exact;
  long word;
  struct { long number, word; } rows[];
};

static void in_layouts(void) {
  rootle_layout_spec spec = {.prefix = {16, (size_t[]){0}, 1}, .element = {16}};
  size_t offsets[] = {offsetof(struct Table, rows[0].word), offsetof(struct Table, word)};
  rootle_layout layout = rootle_layout_with_ambiguous(rootle_layout_new(&spec), offsets, 2);
  for (long rows = 2; rows < 3000; rows *= 30) {
    struct Table ROOTLE_GC *table = rootle_alloc_layout(layout, rows);
    for (int is_old = 0; is_old < 2; is_old++) {
      table->exact = count_to(3);
      fill(&table->word, 0, 0);
      fill(&table->rows[rows - 1].word, 0, 0);
      rootle_ref weak = weak_cycle();
      table->rows[0].number = (long)rootle_weak_get(weak);
      churn();
      CHECK(sum(table->exact) == 6 && sum_at(table->word) == 10);
      CHECK(sum_at(table->rows[rows - 1].word) == 10 && !rootle_weak_get(weak));
    }
  }
}

int main(void) {
  rootle_init(&(rootle_config){.tagging.address_mask = TAG ? 0x00fffffffffffff8 : 0});
  kept_in_place();
  neighbours_move();
  stores_of_numbers();
  cycles_die();
  in_layouts();
  any_number_is_harmless();
  puts("ambiguous words kept");
}
