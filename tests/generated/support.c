// The foreign code of every generated program: its start, checksum, callbacks and threads.
#include <dlfcn.h>
#include <pthread.h>
#include <rootle.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Node {
  struct Node *left;
  uint64_t first;
  struct Node *right;
  uint64_t second;
} Node;

typedef struct {
  uint64_t length;
  Node *items[];
} Array;

typedef Node *Procedure(Node *, Node *);

enum { NODE_REFS = 5, OBSERVED_DEPTH = 3, MAX_THREADS = 3 };

__thread uint64_t support_thread_number;
static __thread uint64_t checksum;

void observe_integer(uint64_t value) {
  checksum = (checksum ^ value) * 0x9E3779B97F4A7C15u;
  checksum ^= checksum >> 29;
}

static void observe_graph(Node *node, int depth) {
  observe_integer(node != NULL);
  if (!node) return;
  observe_integer(node->first);
  observe_integer(node->second);
  if (depth == 0) return;
  observe_graph(node->left, depth - 1);
  observe_graph(node->right, depth - 1);
}

void observe_node(Node *node) { observe_graph(node, OBSERVED_DEPTH); }

void observe_array(Array *array) {
  for (uint64_t i = 0; i < array->length; i++) observe_graph(array->items[i], 1);
}

static Node *new_node(uint64_t first) {
  Node *node = rootle_alloc(sizeof(Node), NODE_REFS);
  node->first = first;
  return node;
}

Array *support_new_nodes(uint64_t count) {
  rootle_no_collection_begin();
  Array *array = rootle_alloc_array(8, 0, count);
  array->length = count;
  for (uint64_t i = 0; i < count; i++) rootle_store((rootle_ref *)&array->items[i], new_node(i));
  rootle_no_collection_end();
  return array;
}

// As rootle_alloc, but the references may point inside their objects.
void *support_alloc_interior(size_t bytes, uint64_t ref_words) {
  size_t offsets[64];
  rootle_layout_spec spec = {.prefix = {.bytes = bytes, .interior_refs = offsets}};
  for (size_t word = 0; word < 64; word++)
    if (ref_words >> word & 1) offsets[spec.prefix.interior_ref_count++] = 8 * word;
  return rootle_alloc_layout(rootle_layout_new(&spec), 0);
}

void *support_same_pointer(void *pointer) { return pointer; }
void support_collect_by_mistake(void) { rootle_collect(); }

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): generated code starts the list.
Node *support_next_node(va_list *list) { return va_arg(*list, Node *); }
uint64_t support_next_integer(va_list *list) { return va_arg(*list, uint64_t); }
// NOLINTEND(clang-analyzer-valist.Uninitialized)

#ifdef __x86_64__
// Rounds a float to a bfloat, which libgcc cannot before GCC 13. A _Float16 has the same register.
_Float16 __truncsfbf2(float number) {
  uint32_t bits;
  memcpy(&bits, &number, sizeof bits);
  uint16_t high = number != number ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  _Float16 result;
  memcpy(&result, &high, sizeof result);
  return result;
}
#endif

// Holds two references and an interior pointer across an allocation and a call of managed code.
Node *support_call_back(Procedure *procedure, Node *a, Node *b, uint64_t *word) {
  Node *fresh = new_node(*word);
  Node *result = procedure(fresh, b);
  *word += a->first + b->second;
  rootle_store((rootle_ref *)&fresh->right, a);
  rootle_store((rootle_ref *)&a->left, result);
  return fresh;
}

typedef struct {
  pthread_t thread;
  uint64_t index, checksum;
  Procedure *procedure;
  rootle_handle shared, results;
} Worker;

static void *work(void *argument) {
  Worker *worker = argument;
  if (rootle_thread_attach() != 0) abort();
  Node *own = new_node(worker->index + 1);
  Node *result = worker->procedure(own, rootle_handle_get(worker->shared));
  Array *results = rootle_handle_get(worker->results);
  rootle_store((rootle_ref *)&results->items[worker->index], result);
  worker->checksum = checksum;
  rootle_thread_detach();
  return NULL;
}

// Each thread gets a node whose `first` is its number, from 1, and a node that it may only read.
Array *support_run_threads(Procedure *procedure, Node *shared, uint64_t count) {
  Array *array = rootle_alloc_array(8, 0, MAX_THREADS + 1);
  array->length = MAX_THREADS + 1;
  rootle_handle results = rootle_handle_new(array), shared_handle = rootle_handle_new(shared);
  Worker workers[MAX_THREADS];
  for (uint64_t i = 0; i < count; i++) {
    workers[i] = (Worker){.index = i, .procedure = procedure, .shared = shared_handle, .results = results};
    if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) abort();
  }
  for (uint64_t i = 0; i < count; i++) {
    pthread_join(workers[i].thread, NULL);
    observe_integer(workers[i].checksum);
  }
  array = rootle_handle_get(results);
  rootle_handle_free(results);
  rootle_handle_free(shared_handle);
  return array;
}

void support_start(uint64_t address_mask, uint64_t test_mask) {
  rootle_config config = {.tagging = {.address_mask = address_mask, .test_mask = test_mask}};
  if (rootle_init(&config) != 0) abort();
  // A frame with a dynamic alloca may pin every other object, and by a stale word one of these.
  for (int i = 0; i < 4; i++) rootle_handle_new(new_node(0));
}

// The argument names the program to run, of all those that are linked in.
int main(int count, char **arguments) {
  void (*program)(void) = count == 2 ? dlsym(dlopen(NULL, RTLD_LAZY), arguments[1]) : NULL;
  if (!program) return 2;
  program();
  printf("%016llx\n", (unsigned long long)checksum);
}
