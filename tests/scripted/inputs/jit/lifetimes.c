// Managed code that shares its heap with modules as they come and go.
#include <sys/mman.h>
#include <unistd.h>

#include "host.h"

List of_program;
static List named_by_host;

static int is_mapped(void *address) {
  unsigned char state;
  return mincore((void *)((uintptr_t)address & -(uintptr_t)getpagesize()), 1, &state) == 0;
}

static void note(long number) { printf("%ld\n", number); }

static void shares_variables_with_the_host(void) {
  rootle_jit_define(jit, "named", &named_by_host);
  // Each says that it is near, which it is not.
  add("@of_program = external dso_local global " REF "\n@named = external hidden global " REF "\n"
      "define i64 @swap(i64) { %a = load " REF ", ptr @of_program\n%b = load " REF ", ptr @named\n"
      "store " REF " %b, ptr @of_program\nstore " REF " %a, ptr @named\nret i64 0 }");
  of_program = count_to(3);
  named_by_host = count_to(4);
  call("swap", 0);
  rootle_collect();
  CHECK(sum(of_program) == 10 && sum(named_by_host) == 6);
}

static NOINLINE rootle_ref give_to_module(void) {
  List list = count_to(5);
  ((void (*)(List))rootle_jit_lookup(jit, "keep"))(list);
  return rootle_weak_new(list);
}

static void a_variable_is_a_root_until_its_module_goes(void) {
  rootle_jit_module *module = add("@kept = global " REF " null\n"
                                  "define void @keep(" REF " %p) { store " REF " %p, ptr @kept\nret void }");
  rootle_ref weak = give_to_module();
  rootle_collect();
  CHECK(sum(rootle_weak_get(weak)) == 15);
  rootle_jit_remove(module);
  rootle_collect();
  CHECK(!rootle_weak_get(weak));
}

static void a_module_stays_while_another_is_linked_to_it(void) {
  rootle_jit_module *old = add("define i64 @base(i64) { ret i64 1 }");
  rootle_jit_module *user = add("declare i64 @base(i64)\n"
                                "define i64 @user(i64) { %n = call i64 @base(i64 0)\nret i64 %n }");
  void *code = rootle_jit_lookup(jit, "base");
  rootle_jit_remove(old);
  CHECK(!rootle_jit_lookup(jit, "base"));
  add("define i64 @base(i64) { ret i64 2 }");
  CHECK(call("base", 0) == 2 && call("user", 0) == 1 && is_mapped(code));
  rootle_jit_remove(user);
  CHECK(!is_mapped(code));
}

static void weak_definitions_are_shared(void) {
#define COUNTER(name)                                                                         \
  "@count = linkonce_odr dso_local global i64 0\n@absent = extern_weak global i8\n"           \
  "define i64 @" name "(i64) { %old = atomicrmw add ptr @count, i64 1 monotonic\n"            \
  "%n = add i64 %old, ptrtoint (ptr @absent to i64)\nret i64 %n }"
  rootle_jit_module *first = add(COUNTER("first"));
  rootle_jit_module *second = add(COUNTER("second"));
  CHECK(call("first", 0) == 0 && call("second", 0) == 1);
  rootle_jit_remove(first);
  add(COUNTER("third"));
  // The third keeps the first, which has the variable, and not the second, which led it there.
  void *code = rootle_jit_lookup(jit, "second");
  rootle_jit_remove(second);
  CHECK(call("third", 0) == 2 && !is_mapped(code));
}

static void constructors_and_destructors_run_in_order(void) {
#define NOTE(n) "define internal void @n" #n "() { call void @note(i64 " #n ")\nret void }\n"
#define ENTRY(priority, function) "{ i32, ptr, ptr } { i32 " #priority ", ptr @" #function ", ptr null }"
#define LIST(name, first, second) \
  "@llvm.global_" name " = appending global [2 x { i32, ptr, ptr }] [" first ", " second "]\n"
  const char *ir = "declare void @note(i64)\ndeclare i32 @atexit(ptr)\n" NOTE(1) NOTE(2) NOTE(3) NOTE(4) NOTE(5)
      "define internal void @later() { call void @n2()\ncall i32 @atexit(ptr @n3)\nret void }\n"
      LIST("ctors", ENTRY(65535, later), ENTRY(200, n1)) LIST("dtors", ENTRY(200, n5), ENTRY(65535, n4));
  rootle_jit_define(jit, "note", (void *)note);
  rootle_jit_module *module = add(ir);
  puts("added");
  rootle_jit_remove(module);
  puts("removed");
  add(ir);
  puts("exit");
}

int main(void) {
  start_jit(NULL);
  shares_variables_with_the_host();
  a_variable_is_a_root_until_its_module_goes();
  a_module_stays_while_another_is_linked_to_it();
  weak_definitions_are_shared();
  constructors_and_destructors_run_in_order();
}
