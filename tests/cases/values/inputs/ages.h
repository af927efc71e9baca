// What the cases about values share.
#pragma once
#include "check.h"

// An integer is no root, so this does not keep or pin the object.
NOINLINE static uintptr_t bits_of(rootle_ref reference) { return (uintptr_t)reference; }

// Minor and full collections, with garbage between them that overwrites what they free.
static inline void churn(void) {
  for (int i = 0; i < 4; i++) {
    for (int j = 0; j < 20; j++) *(volatile long ROOTLE_GC *)rootle_alloc(16, 0) = -1;
    i % 2 ? rootle_collect() : rootle_collect_minor();
  }
}
