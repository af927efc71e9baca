// Tells whether code allocates. The statistic counts by the block, so run it many times.
#pragma once
#include "check.h"

enum { MANY = 200000 };

#ifdef __OPTIMIZE__
#define IS_OPTIMISED 1
#else
#define IS_OPTIMISED 0
#endif

static inline uint64_t allocated(void) { return rootle_stat("allocated_bytes"); }

// `condition` runs a loop of MANY rounds, and must hold. Optimised, it takes under a byte a round.
#define CHECK_SPARES_HEAP(condition)                       \
  do {                                                     \
    uint64_t before = allocated();                         \
    CHECK(condition);                                      \
    CHECK((allocated() - before < MANY) == IS_OPTIMISED);  \
  } while (0)

// Stands for code that the compiler cannot see, and may keep `object`.
static inline void publish(rootle_ref object) { __asm__ volatile("" : : "r"(object) : "memory"); }

// A number that the compiler does not know.
static inline long opaque(long number) {
  __asm__ volatile("" : "+r"(number));
  return number;
}

// Runs a full collection in one of every 50,000 rounds.
static inline void sometimes_collect(long round) {
  if (round % 50000 == 7) rootle_collect();
}
