#include "owned-vector.h"

void foreign_push(Vector *vector, rootle_ref item) { push(vector, item); }
