// What the hosts of the JIT's tests share.
#pragma once
#include <rootle_jit.h>
#include <string.h>

#include "check.h"

#define REF "ptr addrspace(1)"
#define RUNTIME "declare " REF " @rootle_alloc(i64, i64)\ndeclare void @rootle_collect()\n"

static rootle_jit *jit;

static inline void start_jit(const char *const *flags) {
  CHECK(rootle_init(NULL) == 0);
  jit = rootle_jit_new(flags);
  if (!jit) puts(rootle_jit_error(NULL));
  CHECK(jit);
}

static inline rootle_jit_module *add(const char *ir) {
  rootle_jit_module *module = rootle_jit_add(jit, ir, strlen(ir));
  if (!module) fprintf(stderr, "%s\n", rootle_jit_error(jit));
  CHECK(module);
  return module;
}

// The result lasts until the next call.
static inline const char *read_file(const char *path, size_t *bytes) {
  static char contents[1 << 20];
  FILE *file = fopen(path, "rb");
  CHECK(file);
  *bytes = fread(contents, 1, sizeof contents - 1, file);
  contents[*bytes] = 0;
  fclose(file);
  return contents;
}

static inline rootle_jit_module *add_file(const char *path) {
  size_t bytes;
  const char *ir = read_file(path, &bytes);
  rootle_jit_module *module = rootle_jit_add(jit, ir, bytes);
  if (!module) fprintf(stderr, "%s\n", rootle_jit_error(jit));
  CHECK(module);
  return module;
}

static inline long call(const char *name, long argument) {
  long (*function)(long) = (long (*)(long))rootle_jit_lookup(jit, name);
  CHECK(function);
  return function(argument);
}
