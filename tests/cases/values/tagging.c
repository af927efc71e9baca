// Tags survive moves in frames, objects, globals, roots, handles and weak objects, under each scheme.
// Immediates that look like addresses, and pointers to static objects, are left alone.
// ENV: SCHEME=0 ROOTLE_VERIFY=1
// ENV: SCHEME=1 ROOTLE_VERIFY=1
// ENV: SCHEME=2 ROOTLE_VERIFY=1
// ENV: SCHEME=3 ROOTLE_VERIFY=1
// ENV: SCHEME=4 ROOTLE_VERIFY=1
// ENV: SCHEME=0 ROOTLE_VERIFY=1 ROOTLE_STRESS=3
// ENV: SCHEME=1 ROOTLE_VERIFY=1 ROOTLE_STRESS=3
// ENV: SCHEME=2 ROOTLE_VERIFY=1 ROOTLE_STRESS=3
// ENV: SCHEME=3 ROOTLE_VERIFY=1 ROOTLE_STRESS=3
// ENV: SCHEME=4 ROOTLE_VERIFY=1 ROOTLE_STRESS=3
// STDOUT: tags kept
#include "inputs/ages.h"

#define TOP(byte) ((uint64_t)(byte) << 56)

static const struct Scheme {
  rootle_tagging tagging;
  uint64_t tag, immediate_tag;
} schemes[] = {
    // Odd words are integers.
    {{.address_mask = ~7ul, .test_mask = 1}, 6, 1},
    // Integers have the tag 0, so a plain address looks like one.
    {{.address_mask = ~7ul, .immediate_low_tags = 1 << 0 | 1 << 7}, 3, 0},
    // The top byte is a type, and with its top bit set the word is an immediate.
    {{.address_mask = ~TOP(0xFF), .test_mask = TOP(0x80)}, TOP(0x15), TOP(0x80)},
    // Both ends at once.
    {{.address_mask = 0x00FFFFFFFFFFFFF8, .test_mask = TOP(0x20)}, TOP(0x0B) | 5, TOP(0x27)},
    // NaN-boxing: a plain address is a tiny double.
    {{.address_mask = 0xFFFFFFFFFFFF, .test_mask = 0xFFFFul << 48, .test_bits = 0xFFFCul << 48}, 0xFFFCul << 48, 0},
};
static struct Scheme scheme;

typedef char ROOTLE_GC *Value;
typedef Value ROOTLE_GC *Values;

NOINLINE static Value box(long number) {
  long ROOTLE_GC *object = rootle_alloc(sizeof(long), 0);
  *object = number;
  return (Value)object + scheme.tag;
}

// Masks as frontends do, through an integer.
NOINLINE static long unbox(Value value) {
  CHECK(((uintptr_t)value & ~scheme.tagging.address_mask) == scheme.tag);
  return *(long ROOTLE_GC *)((uintptr_t)value & scheme.tagging.address_mask);
}

static Value global;
static long constant = 99, finalized;

static void in_frames_and_roots(void) {
  rootle_ref *slot = calloc(1, sizeof *slot);
  rootle_add_root(slot);
  *slot = box(1);
  global = box(2);
  rootle_handle handle = rootle_handle_new(box(3));
  Value local = box(4);
  uintptr_t before = bits_of(local);
  uint64_t hash = rootle_hash(local);
  churn();
  CHECK(unbox(*slot) == 1 && unbox(global) == 2 && unbox(rootle_handle_get(handle)) == 3);
  CHECK(unbox(local) == 4 && bits_of(local) != before && rootle_hash(local) == hash);
  CHECK(rootle_hash(local - scheme.tag) == hash);

  Value pinned = box(5);
  long *plain = rootle_pin(pinned);
  churn();
  CHECK(*plain == 5 && bits_of(pinned) == (uintptr_t)plain + scheme.tag);
  rootle_unpin(pinned);
}

static void in_objects(void) {
  Values values = rootle_alloc_array(0, 0, 4);
  // The second time the array is old, so the barrier has to see through the tag.
  for (int age = 0; age < 2; age++) {
    values[0] = box(age);
    uintptr_t before = bits_of(values[0]), lookalike = before - scheme.tag + scheme.immediate_tag;
    ((uintptr_t ROOTLE_GC *)values)[1] = lookalike;
    ((uintptr_t ROOTLE_GC *)values)[2] = (uintptr_t)&constant + scheme.tag;
    churn();
    CHECK(unbox(values[0]) == age && bits_of(values[0]) != before);
    CHECK(bits_of(values[1]) == lookalike && unbox(values[2]) == 99 && !values[3]);
  }
}

static void finalize(rootle_ref untagged) { finalized = *(long ROOTLE_GC *)untagged; }

NOINLINE static Value tagged(rootle_ref object) { return (Value)object + scheme.tag; }

static void in_weak_objects(void) {
  global = box(6);
  Value weak = tagged(rootle_weak_new(global)), ephemeron = tagged(rootle_ephemeron_new(global, box(7)));
  Value immediate = tagged(rootle_weak_new((rootle_ref)(8 + scheme.immediate_tag)));
  rootle_finalize(global, finalize);
  churn();
  CHECK(unbox(rootle_weak_get(weak)) == 6 && unbox(rootle_ephemeron_value(ephemeron)) == 7);
  global = 0;
  rootle_collect();
  CHECK(!rootle_weak_get(weak) && !rootle_ephemeron_value(ephemeron));
  CHECK(bits_of(rootle_weak_get(immediate)) == 8 + scheme.immediate_tag);
  CHECK(rootle_run_finalizers() == 1 && finalized == 6);
}

int main(void) {
  scheme = schemes[atoi(getenv("SCHEME"))];
  CHECK(rootle_init(&(rootle_config){.tagging = scheme.tagging}) == 0);
  in_frames_and_roots();
  in_objects();
  in_weak_objects();
  puts("tags kept");
}
