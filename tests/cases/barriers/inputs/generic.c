// Generic routines in a file that never mentions a reference.
#include <stddef.h>

void swap_bytes(void *left, void *right, size_t bytes) {
  for (char *one = left, *other = right; bytes--; one++, other++) {
    char held = *one;
    *one = *other;
    *other = held;
  }
}

void copy_pointers(void *to, void *from, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(void *); i++) ((void **)to)[i] = ((void **)from)[i];
}

void put_byte(void *place, unsigned char byte) { *(unsigned char *)place = byte; }
