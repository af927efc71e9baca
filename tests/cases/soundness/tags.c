// Tag arithmetic as C runtimes write it, under each scheme that the configuration can describe.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// VARIANT: low-bits -DLOW_BITS
// VARIANT: top-byte -DTOP_BYTE
// VARIANT: nan-boxing -DNAN_BOXING
// STDOUT: done
#include "check.h"
#include <string.h>

typedef rootle_ref Value;
typedef struct Fields ROOTLE_GC *Pair;
struct Fields { Value car, cdr; };

static uint64_t bits(Value value) { return (uintptr_t)value; }
static Value from_bits(uint64_t word) { return (Value)word; }

#if defined LOW_BITS
static const rootle_tagging tagging = {~7ull, 1, 0};
static Value tag(Pair pair) { return (Value)((uintptr_t)pair | 2); }
static Pair untag(Value value) { return (Pair)((uintptr_t)value & ~7ull); }
static int is_pair(Value value) { return (bits(value) & 7) == 2; }
static Value number(long n) { return from_bits(n << 1 | 1); }
static long number_of(Value value) { return (long)bits(value) >> 1; }
static Value add(Value a, Value b) { return from_bits(bits(a) + bits(b) - 1); }
#elif defined TOP_BYTE
static const rootle_tagging tagging = {0x00FFFFFFFFFFFFF8, 1ull << 61, 0};
static Value tag(Pair pair) { return from_bits(bits(pair) | 0x0Bull << 56); }
static Pair untag(Value value) { return from_bits(bits(value) << 8 >> 8); }
static int is_pair(Value value) { return bits(value) >> 56 == 0x0B; }
static Value number(long n) { return from_bits(n | 1ull << 61); }
static long number_of(Value value) { return bits(value) & ~(1ull << 61); }
static Value add(Value a, Value b) { return number(number_of(a) + number_of(b)); }
#else
#define BOXED 0xFFFC000000000000
static const rootle_tagging tagging = {~BOXED, BOXED, BOXED};
static Value tag(Pair pair) { return from_bits(BOXED | bits(pair)); }
static Pair untag(Value value) { return from_bits(bits(value) & ~BOXED); }
static int is_pair(Value value) { return (bits(value) & BOXED) == BOXED; }
static Value number(long n) {
  double real = n;
  Value value;
  memcpy(&value, &real, sizeof value);
  return value;
}
static long number_of(Value value) { return ((union { Value value; double real; }){value}).real; }
static Value add(Value a, Value b) { return number(number_of(a) + number_of(b)); }
#endif

static Value pair(Value car, Value cdr) {
  Pair pair = rootle_alloc(sizeof *pair, 3);
  pair->car = car;
  pair->cdr = cdr;
  return tag(pair);
}

NOINLINE static Value tree(long depth) {
  return depth == 0 ? number(1) : pair(tree(depth - 1), tree(depth - 1));
}

NOINLINE static Value total(Value value) {
  if (!is_pair(value)) return value;
  Pair pair = untag(value);
  count_to(0), rootle_alloc(8, 0);
  return add(total(pair->car), total(pair->cdr));
}

static Value global;

int main(void) {
  CHECK(rootle_init(&(rootle_config){.tagging = tagging}) == 0);
  Value values[2] = {tree(3), number(5)};
  global = tree(4);
  for (Value spine = global; is_pair(spine); spine = untag(spine)->cdr)
    untag(spine)->car = pair(untag(spine)->car, number(1));
  uint64_t before = bits(global);
  rootle_collect();
  CHECK(bits(global) != before && is_pair(global) && number_of(total(global)) == 20);
  for (volatile int i = 0; i < 2; i++) CHECK(number_of(total(values[i])) == (i ? 5 : 8));
  puts("done");
}
