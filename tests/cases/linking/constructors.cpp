// Constructors and destructors run in order, and find globals registered, under linkers that ignore .ctors.
// OPT: O2
// VARIANT: default
// VARIANT: mold -fuse-ld=mold
// MANAGED: inputs/inline-variable.cpp
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// STDOUT: priority 200
// STDOUT: priority 300
// STDOUT: first inline variable
// STDOUT: second inline variable
// STDOUT: main 55
// STDOUT: destructor 55
#include "inputs/inline-variable.cpp"

static List kept;

__attribute__((constructor(300))) static void later() {
  puts("priority 300");
  kept = count_to(10);
}

__attribute__((constructor(200))) static void earlier() {
  puts("priority 200");
  rootle_init(NULL);
}

__attribute__((destructor)) static void last() { printf("destructor %ld\n", sum(kept)); }

int main() {
  rootle_collect();
  printf("main %ld\n", sum(kept));
}
