// Stands in for a program's managed code, which it hands to the JIT before `main` would begin.
// The harness gives the lists in program.h.
#include <rootle_jit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#if __has_include("program.h")
#include "program.h"
#else
#define FLAGS
#define MODULES
#define ENTRIES(each)
#define LLVM_PATH ""
#endif

// An entry is a managed function that is named before it exists: by foreign code, or by an
// earlier module. It gets a jump through a word that is filled in later.
#ifdef __x86_64__
#define JUMP(word) "jmp *" word "(%rip)"
#else
#define JUMP(word) "adrp x16, " word "\nldr x16, [x16, :lo12:" word "]\nbr x16"
#endif
#define DEFINE(number, name)                                                            \
  __attribute__((used)) static void *target##number;                                    \
  __asm__(".pushsection .text\n.globl " name "\n.type " name ", %function\n" name ":\n" \
          ".cfi_startproc\n" JUMP("target" #number) "\n.cfi_endproc\n.popsection");
#define FILL(number, name) target##number = rootle_jit_lookup(jit, name);

ENTRIES(DEFINE)

static void fail(rootle_jit *jit) {
  fprintf(stderr, "%s\n", rootle_jit_error(jit));
  exit(1);
}

__attribute__((constructor)) static void load(void) {
  static const char *const flags[] = {FLAGS NULL}, *const modules[] = {MODULES NULL};
  if (*LLVM_PATH) setenv("ROOTLE_LLVM_PATH", LLVM_PATH, 1);
  rootle_jit *jit = rootle_jit_new(flags);
  if (!jit) fail(NULL);
  for (const char *const *path = modules; *path; path++) {
    // Generated programs share a host, and each run needs only one.
    const char *only = getenv("ONLY_MODULE");
    if (only && strcmp(only, *path) != 0) continue;
    FILE *file = fopen(*path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0) abort();
    char *ir = malloc(status.st_size);
    size_t bytes = fread(ir, 1, status.st_size, file);
    fclose(file);
    if (!rootle_jit_add(jit, ir, bytes)) fail(jit);
    free(ir);
    ENTRIES(FILL)
  }
}
