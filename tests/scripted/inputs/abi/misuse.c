// Misuses the C ABI in the way that its argument names.
#include "check.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <ucontext.h>

static ucontext_t caller, fiber;
static char stack[1 << 18];

static void allocate_in_hook(const rootle_collection *collection, void *data) { rootle_alloc(16, 1); }

static jmp_buf escape;
static void jump_from_hook(const rootle_collection *collection, void *data) { longjmp(escape, 1); }
static void exit_from_hook(const rootle_collection *collection, void *data) { pthread_exit(NULL); }
static void switch_stacks(int signal) { swapcontext(&fiber, &caller); }

static void suspend_with_a_reference(void) {
  List list = count_to(3);
  swapcontext(&fiber, &caller);
  exit(sum(list));
}

static void start_fiber(void) {
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber, suspend_with_a_reference, 0);
  swapcontext(&caller, &fiber);
}

static rootle_layout layout(size_t bytes, size_t offset, size_t alignment) {
  return rootle_layout_new(&(rootle_layout_spec){.prefix = {bytes, &offset, 1}, .alignment = alignment});
}

#define WHEN(name) if (strcmp(words[1], name) == 0)

int main(int count, char **words) {
  rootle_config config = {0};
  rootle_ref slot = 0;
  WHEN("early-root") rootle_add_root(&slot);
  WHEN("early-attach") return rootle_thread_attach();
  WHEN("tiny-heap") config.max_heap_bytes = 1;
  WHEN("reserved") config.reserved[0] = 1;
  WHEN("tagging") config.tagging.address_mask = 0xFFFF;
  WHEN("hook") config.after_collection = allocate_in_hook;
  WHEN("hook-jumps") config.before_collection = jump_from_hook;
  WHEN("hook-exits") config.before_collection = exit_from_hook;
  if (setjmp(escape) != 0) return 0;
  rootle_init(&config);

  rootle_ref object = rootle_alloc(16, 0);
  rootle_handle handle = rootle_handle_new(object);
  rootle_collect();
  WHEN("second-config") return rootle_init(&config);
  WHEN("detached") rootle_thread_detach(), count_to(1);
  WHEN("detached-twice") rootle_thread_detach(), rootle_thread_detach();
  WHEN("odd-prefix") rootle_alloc_array(12, 0, 1);
  WHEN("odd-field") layout(16, 4, 8);
  WHEN("field-outside") layout(16, 16, 8);
  WHEN("alignment") layout(16, 0, 64);
  WHEN("exact-and-ambiguous") rootle_layout_with_ambiguous(layout(16, 8, 8), (size_t[]){8}, 1);
  WHEN("untraced-owner") rootle_layout_owning(layout(16, 8, 8), free);
  WHEN("unmatched-update") rootle_update_end(NULL);
  WHEN("allocation-in-update") rootle_update_begin(), rootle_alloc(1 << 20, 0);
  WHEN("null-layout") rootle_alloc_layout(NULL, 0);
  WHEN("huge-layout") rootle_alloc_layout(rootle_layout_new(&(rootle_layout_spec){.element = {24}}), -1);
  WHEN("null-function") rootle_blocking(NULL, NULL);
  WHEN("root-in-heap") rootle_add_root((rootle_ref *)rootle_pin(object));
  WHEN("not-a-root") rootle_remove_root(&slot);
  WHEN("freed-handle") rootle_handle_free(handle), rootle_handle_get(handle);
  WHEN("double-free") rootle_handle_free(handle), rootle_handle_free(handle);
  WHEN("not-pinned") rootle_unpin(object);
  WHEN("not-weak") rootle_weak_get(object);
  WHEN("not-an-ephemeron") rootle_ephemeron_value(rootle_weak_new(object));
  WHEN("finalize-null") rootle_finalize(0, NULL);
  WHEN("region") rootle_no_collection_end();
  WHEN("full-region") for (rootle_no_collection_begin();;) rootle_alloc(1000, 0);
  WHEN("preempted") for (signal(SIGALRM, switch_stacks), ualarm(20000, 0);;) ++*(volatile long ROOTLE_GC *)object;
  WHEN("unregistered-fiber") start_fiber();
  WHEN("overlapping-fibers") rootle_fiber_register(stack, 4096), rootle_fiber_register(stack + 64, 4096);
  WHEN("dropped-fiber") {
    rootle_fiber_register(stack, sizeof stack);
    start_fiber();
    rootle_fiber_unregister(stack);
    swapcontext(&caller, &fiber);
  }
}
