// A note in a frame does not outlive it, whichever thread or fiber made it. Thread-local memory is no frame.
// FOREIGN: inputs/store.c
// FOREIGN: inputs/frames.c
// FLAGS: -pthread
// STDOUT: done
#include "inputs/watch.h"
#include <pthread.h>
#include <ucontext.h>

// Foreign: gives `body` some words deep in its frame, and leaves them as they are.
void with_deep_words(void (*body)(void *));
void *own_thread_local_words(void);

static void fill_ten(void *words) { fill(words, 0, 10); }

static void *fill_as_thread(void *words) {
  rootle_thread_attach();
  fill_ten(words);
  rootle_thread_detach();
  return NULL;
}

static void on_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, body, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void fill_from_another_thread(void *words) {
  on_thread(fill_as_thread, words);
  CHECK(is_filled(words, 10));
}

static void *in_frames(void *unused) {
  rootle_thread_attach();
  with_deep_words(fill_ten);
  CHECK(living() == 0);
  with_deep_words(fill_from_another_thread);
  CHECK(living() == 0);
  fill_ten(own_thread_local_words());
  CHECK(is_filled(own_thread_local_words(), 10) && living() == 10);
  memset(own_thread_local_words(), 0, 80);
  rootle_thread_detach();
  return NULL;
}

static ucontext_t scheduler, fiber;

static void in_fiber(void) {
  with_deep_words(fill_ten);
  swapcontext(&fiber, &scheduler);
}

int main(void) {
  CHECK(rootle_init(NULL) == 0);
  in_frames(NULL);
  on_thread(in_frames, NULL);

  static char stack[1 << 18];
  rootle_fiber_register(stack, sizeof stack);
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber, in_fiber, 0);
  swapcontext(&scheduler, &fiber);
  CHECK(living() == 0);
  puts("done");
}
