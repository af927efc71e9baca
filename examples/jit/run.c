// Runs a program from its IR, through the JIT:
//
//   run [FLAG...] MODULE... [-- ARGUMENT...]
//
// Flags are as for `rootle cc`. Modules end in .ll or .bc, and each may use those before it.
#include <rootle_jit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void fail(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(1);
}

static int is_module(const char *word) {
  const char *extension = strrchr(word, '.');
  return extension && (strcmp(extension, ".ll") == 0 || strcmp(extension, ".bc") == 0);
}

static void add_file(rootle_jit *jit, const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0) fail(path, "cannot read it");
  size_t bytes = ftell(file);
  char *ir = malloc(bytes + 1);
  if (!ir || fseek(file, 0, SEEK_SET) != 0 || fread(ir, 1, bytes, file) != bytes)
    fail(path, "cannot read it");
  fclose(file);
  if (!rootle_jit_add(jit, ir, bytes)) fail(path, rootle_jit_error(jit));
  free(ir);
}

int main(int count, char **words) {
  const char **flags = calloc(count, sizeof *flags);
  int end = 1, flag_count = 0;
  for (; end < count && strcmp(words[end], "--") != 0; end++)
    if (!is_module(words[end])) flags[flag_count++] = words[end];
  rootle_jit *jit = rootle_jit_new(flags);
  if (!jit) fail(words[0], rootle_jit_error(NULL));
  free(flags);

  for (int i = 1; i < end; i++)
    if (is_module(words[i])) add_file(jit, words[i]);
  int (*program)(int, char **) = (int (*)(int, char **))rootle_jit_lookup(jit, "main");
  if (!program) fail(words[0], rootle_jit_error(jit));

  // The program gets this one's name, and what follows `--`.
  int first = end < count ? end : count - 1;
  words[first] = words[0];
  return program(count - first, words + first);
}
