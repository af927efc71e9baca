/* Adds that many modules of ten lines to the JIT, calls each, and then removes them all. */
#include <rootle_jit.h>

#include "probe.h"

static const char MODULE[] =
    "@last%1$ld = global ptr addrspace(1) null\n"
    "declare ptr addrspace(1) @rootle_alloc(i64, i64)\n"
    "define i64 @push%1$ld(i64 %%n) {\n"
    "  %%cell = call ptr addrspace(1) @rootle_alloc(i64 16, i64 1)\n"
    "  %%next = load ptr addrspace(1), ptr @last%1$ld\n"
    "  store ptr addrspace(1) %%next, ptr addrspace(1) %%cell\n"
    "  store ptr addrspace(1) %%cell, ptr @last%1$ld\n"
    "  %%sum = add i64 %%n, %1$ld\n"
    "  ret i64 %%sum\n"
    "}\n";

static double ms_since(uint64_t start) { return (double)(now_ns() - start) / 1e6; }

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, long count) {
  qsort(values, count, sizeof *values, by_value);
  return values[count / 2];
}

int main(int argc, char **argv) {
  long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0, few = count < 100 ? count : 100;
  require(count > 0, "give the number of modules");
  collector_start();
  uint64_t start = now_ns();
  rootle_jit *jit = rootle_jit_new(NULL);
  require(jit != NULL, rootle_jit_error(NULL));
  report("new_ms", ms_since(start));
  report("before_mib", status_mib("VmRSS:"));

  rootle_jit_module **modules = calloc(count, sizeof(rootle_jit_module *));
  double *times = calloc(count, sizeof *times);
  for (long i = 0; i < count; i++) {
    char text[1024];
    int bytes = snprintf(text, sizeof text, MODULE, i);
    start = now_ns();
    modules[i] = rootle_jit_add(jit, text, bytes);
    times[i] = ms_since(start);
    require(modules[i] != NULL, rootle_jit_error(jit));
    snprintf(text, sizeof text, "push%ld", i);
    require(((long (*)(long))rootle_jit_lookup(jit, text))(1) == i + 1, "a module gave the wrong sum");
  }
  report("first_ms", times[0]);
  report("early_ms", median(times, few));
  report("late_ms", median(times + count - few, few));
  report("loaded_mib", status_mib("VmRSS:"));
  report("collection_ms", full_collection_ms());

  start = now_ns();
  for (long i = 0; i < count; i++)
    rootle_jit_remove(modules[i]);
  report("remove_ms", ms_since(start) / (double)count);
  report("after_mib", status_mib("VmRSS:"));
  free(times);
  free(modules);
}
