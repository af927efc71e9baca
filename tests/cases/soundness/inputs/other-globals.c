#include "check.h"

List shared[4];
_Thread_local List shared_own;

void fill_shared(void) {
  for (int i = 0; i < 4; i++) shared[i] = count_to(i);
}
