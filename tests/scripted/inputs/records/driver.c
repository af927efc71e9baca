// Runs each function that FACTS names. With an argument, the objects are on Rootle's heap. Without
// one they are in an arena, where the C root visitor moves every live object at every collection.
#include "check.h"
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

typedef struct {
  long words[4];
} Object;

enum { OBJECTS = 1 << 14, DEOPT_VALUES = 16 };
static Object arena[OBJECTS], *copies[OBJECTS];
static size_t first_live, used;

static int uses_heap;
static const char *fact;
static long checks;
static uint64_t id, deopt[DEOPT_VALUES];

void expect_equal(long found, long expected) {
  checks++;
  if (found == expected) return;
  fprintf(stderr, "%s, check %ld: %#lx, not %#lx\n", fact, checks, found, expected);
  abort();
}

void expect(const long *word, long expected) { expect_equal(*word, expected); }
void expect_id(long expected) { expect_equal(id, expected); }
void expect_deopt(long index, long expected) { expect_equal(deopt[index], expected); }
void escape(long *memory) { *memory = 0; }
long opaque(long value) { return value; }
long address_of(Object *object) { return (long)object; }

// Word i of the object is mark + i.
Object *new_object(long mark) {
  CHECK(used < OBJECTS);
  Object *object = uses_heap ? rootle_alloc(sizeof(Object), 0) : &arena[used++];
  for (int i = 0; i < 4; i++) object->words[i] = mark + i;
  return object;
}

// A root may point inside its object: LLVM lists a derived deopt value as its own base.
static void *move(void *root, void *unused) {
  size_t offset = (uintptr_t)root - (uintptr_t)arena, index = offset / sizeof(Object);
  CHECK(index >= first_live && index < used);
  if (!copies[index]) {
    CHECK(used < OBJECTS);
    copies[index] = memcpy(&arena[used++], &arena[index], sizeof(Object));
  }
  return (char *)copies[index] + offset % sizeof(Object);
}

static int read_innermost_statepoint(const rootle_frame *frame, void *unused) {
  if (!frame->managed) return 0;
  CHECK(frame->deopt_count <= DEOPT_VALUES);
  id = frame->id;
  memset(deopt, 0xFF, sizeof deopt);
  for (size_t i = 0; i < frame->deopt_count; i++) deopt[i] = frame->deopt_values[i];
  return 1;
}

void collect(void) {
  if (!uses_heap) {
    size_t end = used;
    rootle_visit_roots(NULL, move, NULL);
    CHECK(used > end);
    memset(&arena[first_live], 0xDB, (end - first_live) * sizeof(Object));
    first_live = end;
  }
  CHECK(rootle_visit_frames(NULL, read_innermost_statepoint, NULL));
  // As a tail call, this leaves no foreign frame to pin the roots that are in registers.
  if (uses_heap) rootle_collect();
}

void collect_and_throw(void) {
  static struct _Unwind_Exception exception;
  collect();
  _Unwind_RaiseException(&exception);
  abort();
}

// Turns the function's first 8 bytes of nops into a call of `collect` that ends where they do.
void patch(unsigned char *function) {
#if defined(__x86_64__)
  unsigned char *nops = memmem(function, 256, "\x0f\x1f\x84\x00", 4);
  int32_t distance = (unsigned char *)collect - (nops + 8);
  uint32_t code[2] = {0xE8909090, distance};
#elif defined(__aarch64__)
  unsigned char *nops = memmem(function, 256, "\x1f\x20\x03\xd5\x1f\x20\x03\xd5", 8);
  int32_t distance = (unsigned char *)collect - (nops + 4);
  uint32_t code[2] = {0xD503201F, 0x94000000 | (distance / 4 & 0x3FFFFFF)};
#endif
  CHECK(nops);
  unsigned char *page = nops - (uintptr_t)nops % getpagesize();
  CHECK(mprotect(page, nops + 8 - page, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
  memcpy(nops, code, sizeof code);
  __builtin___clear_cache((char *)nops, (char *)nops + 8);
}

int main(int argc, char **argv) {
  uses_heap = argc > 1;
  if (uses_heap) CHECK(rootle_init(NULL) == 0);
#define FACT(name)                \
  void name(void);                \
  fact = #name, checks = 0;       \
  name();                         \
  CHECK(checks > 0);              \
  puts(#name);
  FACTS
}
