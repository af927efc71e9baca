// A malloc that never reuses memory. Its realloc always moves, and spoils what it leaves.
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

enum { ALIGNMENT = 64 };
static _Alignas(ALIGNMENT) char arena[64 << 20];
static atomic_size_t used;

static size_t *size_of(void *block) { return (size_t *)block - 1; }

void *malloc(size_t bytes) {
  size_t taken = (bytes / ALIGNMENT + 2) * ALIGNMENT, start = atomic_fetch_add(&used, taken);
  if (start + taken > sizeof arena) return NULL;
  *size_of(arena + start + ALIGNMENT) = bytes;
  return arena + start + ALIGNMENT;
}

void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *aligned_alloc(size_t alignment, size_t bytes) { return alignment <= ALIGNMENT ? malloc(bytes) : NULL; }
int posix_memalign(void **block, size_t alignment, size_t bytes) { return !(*block = aligned_alloc(alignment, bytes)); }
void free(void *block) {}

void *realloc(void *block, size_t bytes) {
  void *moved = malloc(bytes);
  if (block && moved) {
    memcpy(moved, block, bytes < *size_of(block) ? bytes : *size_of(block));
    memset(block, 0, *size_of(block));
  }
  return moved;
}

#ifdef HAS_SIZES
size_t malloc_usable_size(void *block) { return *size_of(block); }
#endif
