/* OCaml prints no log of pause times, but calls these hooks around each minor
   collection and each slice of a major one. A slice may hold a minor collection. */
#include <caml/misc.h>
#include <stdio.h>

#include "../c/clock.h"

static int nesting;
static uint64_t start;

static void pause_begins(void) {
  if (nesting++ == 0)
    start = now_ns();
}

static void pause_ends(void) {
  if (--nesting == 0)
    fprintf(stderr, "ocaml: pause_us=%.1f\n", (double)(now_ns() - start) / 1e3);
}

__attribute__((constructor)) static void install_hooks(void) {
  static char buffer[1 << 16]; /* pauses are many and short: no system call for each */
  setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
  caml_minor_gc_begin_hook = caml_major_slice_begin_hook = pause_begins;
  caml_minor_gc_end_hook = caml_major_slice_end_hook = pause_ends;
}
