// Enough of the C ABI, on calloc, to run a generated program with no part of Rootle.
#include <rootle.h>
#include <stdlib.h>
#include <string.h>

// Aligned to 8 bytes and no more, as in Rootle's heap, so that code which assumes more fails here too.
static void *allocate(size_t bytes) { return (char *)calloc(1, bytes + 8) + 8; }

int rootle_init(const rootle_config *config) { return 0; }
int rootle_thread_attach(void) { return 0; }
void rootle_thread_detach(void) {}
void rootle_no_collection_begin(void) {}
void rootle_no_collection_end(void) {}
void rootle_collect(void) {}
void rootle_collect_minor(void) {}
void rootle_store(rootle_ref *slot, rootle_ref value) { *slot = value; }

rootle_ref rootle_alloc(size_t bytes, uint64_t ref_words) { return allocate(bytes); }
rootle_ref rootle_alloc_array(size_t prefix_bytes, uint64_t prefix_ref_words, size_t count) {
  return allocate(prefix_bytes + count * sizeof(rootle_ref));
}
rootle_layout rootle_layout_new(const rootle_layout_spec *spec) {
  return (rootle_layout)spec->prefix.bytes;
}
rootle_ref rootle_alloc_layout(rootle_layout layout, size_t element_count) {
  return allocate((size_t)layout);
}

void __llvm_memcpy_element_unordered_atomic_8(void *to, const void *from, size_t bytes) {
  memcpy(to, from, bytes);
}
void __llvm_memmove_element_unordered_atomic_8(void *to, const void *from, size_t bytes) {
  memmove(to, from, bytes);
}

rootle_handle rootle_handle_new(rootle_ref object) { return object; }
rootle_ref rootle_handle_get(rootle_handle handle) { return handle; }
void rootle_handle_free(rootle_handle handle) {}
void *rootle_pin(rootle_ref object) { return object; }
void rootle_unpin(rootle_ref object) {}
uint64_t rootle_hash(rootle_ref object) { return (uintptr_t)object; }
rootle_ref rootle_weak_new(rootle_ref target) { return target; }
rootle_ref rootle_weak_get(rootle_ref weak) { return weak; }
