// Every kind of layout keeps its references, young and old, small and large, and only those.
// ENV: ROOTLE_VERIFY=1
// ENV: ROOTLE_STRESS=40 ROOTLE_VERIFY=1 ROOTLE_WORKERS=2
// STDERR: verification warns ..., but ref_words ends at word 63
// STDOUT: layouts kept
#include "inputs/ages.h"

typedef List ROOTLE_GC *Lists;
typedef uintptr_t ROOTLE_GC *Words;

static void bitmaps(void) {
  static const size_t sizes[] = {1, 2, 44, 45, 64, 65, 1023, 1024, 5000};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    size_t words = sizes[i], last = words < 64 ? words - 1 : 63;
    Lists object = rootle_alloc(8 * words, ~0ul);
    for (size_t word = 0; word < words; word++) CHECK(!object[word]);
    object[last] = count_to(4);
    uintptr_t address = bits_of(object[last]);
    if (words > 64) ((Words)object)[64] = address;
    churn();
    CHECK(sum(object[last]) == 10 && (words <= 64 || ((Words)object)[64] == address));
  }
  rootle_ref empty = rootle_alloc(0, 0), other = rootle_alloc_array(0, 0, 0), odd = rootle_alloc(3, 0);
  churn();
  CHECK(empty && other && empty != other && bits_of(odd) % 8 == 0);
}

static void arrays(void) {
  static const size_t prefixes[] = {0, 1, 38, 39, 64, 100}, counts[] = {1, 900, 20000};
  for (int p = 0; p < 6; p++)
    for (int c = 0; c < 3; c++) {
      size_t prefix = prefixes[p], last = prefix + counts[c] - 1;
      Lists array = rootle_alloc_array(8 * prefix, 1, counts[c]);
      rootle_collect_minor();
      array[last] = array[prefix] = array[0] = count_to(3);
      uintptr_t address = bits_of(array[0]);
      if (prefix > 1) ((Words)array)[prefix - 1] = address;
      rootle_collect_minor();
      CHECK(sum(array[0]) == 6 && array[prefix] == array[0] && array[last] == array[0]);
      CHECK(prefix <= 1 || ((Words)array)[prefix - 1] == address);
    }
}

static void past_word_63(void) {
  struct Wide {
    List first;
    double data[200];
    List last;
  };
  size_t refs[] = {offsetof(struct Wide, last), offsetof(struct Wide, first)};
  rootle_layout layout = rootle_layout_new(&(rootle_layout_spec){.prefix = {sizeof(struct Wide), refs, 2}});
  refs[0] = refs[1] = 8;
  struct Wide ROOTLE_GC *wide = rootle_alloc_layout(layout, 0);
  for (int n = 1; n <= 2; n++) {
    wide->first = count_to(n);
    wide->last = count_to(10 * n);
    wide->data[199] = n;
    churn();
    CHECK(sum(wide->first) == 2 * n - 1 && sum(wide->last) == 5 * n * (10 * n + 1) && wide->data[199] == n);
  }
}

static void arrays_of_structs(void) {
  struct Entry {
    List key;
    uintptr_t hash;
    List value;
  };
  struct Table {
    long length;
    List name;
    struct Entry entries[];
  };
  rootle_layout layout = rootle_layout_new(&(rootle_layout_spec){
      .prefix = {sizeof(struct Table), (size_t[]){8}, 1},
      .element = {sizeof(struct Entry), (size_t[]){0, 16}, 2},
  });
  for (long length = 0; length < 20000; length = 20 * length + 1) {
    struct Table ROOTLE_GC *table = rootle_alloc_layout(layout, length);
    table->name = count_to(2);
    for (long n = 1; n <= 2; n++) {
      long step = 1 + length / 50;
      for (long i = length - 1; i >= 0; i -= step) {
        table->entries[i].key = cons(i, 0);
        table->entries[i].value = cons(n, 0);
      }
      churn();
      for (long i = length - 1; i >= 0; i -= step)
        CHECK(sum(table->entries[i].key) == i && sum(table->entries[i].value) == n && !table->entries[i].hash);
    }
    CHECK(sum(table->name) == 3);
  }
}

static void aligned_to_16(void) {
  typedef float Vector __attribute__((vector_size(16)));
  rootle_layout layout = rootle_layout_new(&(rootle_layout_spec){.element = {sizeof(Vector)}, .alignment = 16});
  Vector ROOTLE_GC *ROOTLE_GC *all = rootle_alloc_array(0, 0, 40);
  for (int i = 0; i < 40; i++) {
    rootle_alloc(8 * (i % 3), 0);
    all[i] = rootle_alloc_layout(layout, 1 + i * i);
    all[i][i * i] = (Vector){i, 1, 2, 3};
    // A hashed object grows by a word when it moves.
    if (i % 2) rootle_hash(all[i]);
  }
  churn();
  for (int i = 0; i < 40; i++) CHECK(bits_of(all[i]) % 16 == 0 && (all[i][i * i] + all[i][i * i])[0] == 2 * i);
}

static void slices(void) {
  typedef char ROOTLE_GC *Text;
  struct Slice {
    Text start, end;
  };
  rootle_layout layout = rootle_layout_new(&(rootle_layout_spec){
      .prefix = {sizeof(struct Slice), .interior_refs = (size_t[]){0, 8}, .interior_ref_count = 2}});
  struct Slice ROOTLE_GC *slice = rootle_alloc_layout(layout, 0);
  for (long bytes = 16; bytes < 100000; bytes *= 8) {
    Text text = rootle_alloc(bytes, 0);
    text[3] = 'a', text[bytes - 1] = 'z';
    slice->start = text + 3, slice->end = text + bytes;
    churn();
    CHECK(slice->end - slice->start == bytes - 3 && *slice->start == 'a');
    slice->start = 0;
    churn();
    CHECK(slice->end[-1] == 'z');
  }
}

struct Variant {
  long is_list;
  union {
    List list;
    uintptr_t number;
  };
};

static void trace_variants(void *part, size_t bytes, void (*visit)(void *, void *), void *tracer) {
  for (struct Variant *it = part; (char *)(it + 1) <= (char *)part + bytes; it++)
    if (it->is_list) visit(&it->list, tracer);
}

static void unions(void) {
  rootle_fields traced = {sizeof(struct Variant), .trace = trace_variants}, plain = {sizeof(struct Variant)};
  rootle_layout by_element = rootle_layout_new(&(rootle_layout_spec){.element = traced});
  rootle_layout as_a_whole = rootle_layout_new(&(rootle_layout_spec){.prefix = traced, .element = plain});
  for (int i = 0; i < 4; i++) {
    long last = i % 2 ? 3000 : 3;
    struct Variant ROOTLE_GC *variants = rootle_alloc_layout(i / 2 ? by_element : as_a_whole, last + 1);
    for (int round = 0; round < 2; round++) {
      struct Variant ROOTLE_GC *list = &variants[round ? 0 : last], *number = &variants[round ? last : 0];
      List made = count_to(4);
      uintptr_t address = bits_of(made);
      list->is_list = 1, list->list = made;
      number->is_list = 0, number->number = address;
      churn();
      CHECK(sum(list->list) == 10 && number->number == address);
    }
  }
}

int main(void) {
  rootle_init(NULL);
  bitmaps();
  arrays();
  past_word_63();
  arrays_of_structs();
  aligned_to_16();
  slices();
  unions();
  puts("layouts kept");
}
