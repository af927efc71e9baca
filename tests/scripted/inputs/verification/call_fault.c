#include <rootle.h>

long FAULT(void);

int main(void) {
  rootle_init(NULL);
  return FAULT();
}
