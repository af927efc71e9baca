// Structs of references are passed, returned and copied by value, in registers and in memory.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: done
#include "check.h"
#include <string.h>

typedef struct { List a; } One;
typedef struct { List a, b; } Two;
typedef struct { int tag; List a; } Tagged;
typedef struct { double weight; List a; } Weighted;
typedef struct { List both[2]; } Array;
typedef struct { List a; long middle[3]; List b; } Five;
typedef struct { List a; List middle[30]; List b; } Big;

// The callee collects while it holds the value, and so does the caller between two calls.
#define EXERCISE(Type, field)                                                     \
  NOINLINE Type make_##Type(long length) {                                        \
    Type value = {0};                                                             \
    value.field = count_to(length);                                               \
    rootle_collect();                                                             \
    return value;                                                                 \
  }                                                                               \
  NOINLINE Type pick_##Type(int first, Type left, Type right) {                   \
    rootle_collect();                                                             \
    return first ? left : right;                                                  \
  }                                                                               \
  NOINLINE long crowded_##Type(long a, long b, long c, long d, long e, long f,    \
                               long g, long h, Type value) {                      \
    rootle_collect();                                                             \
    return sum(value.field);                                                      \
  }                                                                               \
  NOINLINE void swap_##Type(Type ROOTLE_GC *left, Type ROOTLE_GC *right) {        \
    Type held = *left;                                                            \
    rootle_collect();                                                             \
    *left = *right;                                                               \
    *right = held;                                                                \
  }                                                                               \
  NOINLINE void exercise_##Type(void) {                                           \
    Type value = pick_##Type(1, make_##Type(3), make_##Type(4));                  \
    for (int i = 0; i < 3; i++) value = pick_##Type(0, make_##Type(1), value);    \
    CHECK(crowded_##Type(1, 2, 3, 4, 5, 6, 7, 8, value) == 6);                    \
    uint64_t refs = 1ull << offsetof(Type, field) / 8;                            \
    Type ROOTLE_GC *left = rootle_alloc(sizeof(Type), refs);                      \
    Type ROOTLE_GC *right = rootle_alloc(sizeof(Type), refs);                     \
    *left = value;                                                                \
    *right = make_##Type(4);                                                      \
    swap_##Type(left, right);                                                     \
    rootle_collect();                                                             \
    CHECK(sum(left->field) == 10 && right->field == value.field);                 \
    CHECK(sum(pick_##Type(1, *right, *left).field) == 6);                         \
  }

EXERCISE(One, a)
EXERCISE(Two, b)
EXERCISE(Tagged, a)
EXERCISE(Weighted, a)
EXERCISE(Array, both[1])
EXERCISE(Five, b)
EXERCISE(Big, b)

NOINLINE static void swap_bytes(void *left, void *right, size_t bytes) {
  char held[bytes];
  memcpy(held, left, bytes);
  memcpy(left, right, bytes);
  rootle_collect();
  memcpy(right, held, bytes);
}

int main(void) {
  rootle_init(NULL);
  exercise_One(), exercise_Two(), exercise_Tagged(), exercise_Weighted();
  exercise_Array(), exercise_Five(), exercise_Big();
  Two left = make_Two(2), right = make_Two(3);
  swap_bytes(&left, &right, sizeof(Two));
  CHECK(sum(left.b) == 6 && sum(right.b) == 3);
  puts("done");
}
