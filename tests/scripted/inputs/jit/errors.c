// Prints each error, and shows after each that the JIT still works.
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

#define BOXED(name, between)                                      \
  RUNTIME "define i64 @" name "(i64 %n) {\n"                      \
          "%box = call " REF " @rootle_alloc(i64 8, i64 0)\n"     \
          "store volatile i64 %n, " REF " %box\n" between "\n"    \
          "call void @rootle_collect()\n"                         \
          "%again = load volatile i64, " REF " %box\nret i64 %again\n}\n"

static void still_works(void) {
  rootle_jit_module *module = add(BOXED("works", ""));
  CHECK(call("works", 42) == 42);
  rootle_jit_remove(module);
}

static void refuses_bytes(const void *ir, size_t bytes) {
  CHECK(!rootle_jit_add(jit, ir, bytes));
  puts(rootle_jit_error(jit));
  still_works();
}

static void refuses(const char *ir) { refuses_bytes(ir, strlen(ir)); }

static void refuses_flag(const char *flag) {
  CHECK(!rootle_jit_new((const char *[]){flag, NULL}));
  puts(rootle_jit_error(NULL));
}

int main(void) {
  start_jit(NULL);
  CHECK(*rootle_jit_error(jit) == 0);
  refuses("define void @f() { nonsense }");
  refuses("define i64 @f() { ret i64 %n\n%n = add i64 1, 1\nret i64 0 }");
  refuses_bytes("BC\xc0\xde\x35\x14\0\0\5\0\0\0", 12);
  refuses_bytes(NULL, 10);
  refuses("declare void @absent()\ndefine void @f() { call void @absent()\nret void }");
  CHECK(!rootle_jit_lookup(jit, "f"));
  puts(rootle_jit_error(jit));

  rootle_jit_module *first = add("@once = global i64 1");
  refuses("@once = global i64 2\n@other = global i64 3");
  CHECK(*(long *)rootle_jit_lookup(jit, "once") == 1 && !rootle_jit_lookup(jit, "other"));
  rootle_jit_remove(first);
  rootle_jit_remove(first);
  rootle_jit_remove(NULL);

  refuses(RUNTIME "define " REF " @stale(" REF " %p) {\n%n = ptrtoint " REF " %p to i64\n"
                  "call void @rootle_collect()\n%q = inttoptr i64 %n to " REF "\nret " REF " %q\n}");
  refuses("define void @f() { call void asm \"nonsense\", \"\"()\nret void }");
  // A fatal error of LLVM's, which would end the process.
  refuses("declare i32 @llvm.amdgcn.workitem.id.x()\n"
          "define i32 @alien() { %n = call i32 @llvm.amdgcn.workitem.id.x()\nret i32 %n }");
  // LLVM crashes as it records a value of no size, and the function falls back.
  add(BOXED("odd", "%nothing = load volatile {}, " REF " %box\n"
                   "call void @rootle_collect() [ \"deopt\"({} %nothing) ]"));
  CHECK(call("odd", 7) == 7);

  refuses_flag("--optimise");
  refuses_flag("-fsanitize=address");
  refuses_flag("-lno-such-library");

  // The compiler is not the host's child, and a forked child gets one of its own.
  CHECK(wait(NULL) == -1 && errno == ECHILD);
  fflush(stdout);
  pid_t child = fork();
  for (int i = 0; i < 3; i++) still_works();
  if (child == 0) _exit(0);
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  rootle_jit_free(jit);
}
