#include "list.h"

long total(List list) {
  try {
    throw cons(0, list);
  } catch (List longer) {
    return sum(longer);
  }
}
