#include "check.h"

long narrow(void), wide(void);

int main(void) {
  rootle_init(NULL);
  printf("%ld %ld\n", narrow(), wide());
}
