// Exceptions pass from one module to another, and to the host, after others have come and gone.
#include <stdexcept>

#include "host.h"

int main() {
  start_jit(nullptr);
  for (int round = 0; round < 2; round++) {
    rootle_jit_module *thrower = add_file("thrower.bc"), *catcher = add_file("catcher.bc");
    printf("%ld\n", call("recover", 10));
    rootle_jit_remove(catcher);
    try {
      call("fail", 4);
    } catch (const std::range_error &error) {
      puts(error.what());
    }
    rootle_jit_remove(thrower);
  }
}
