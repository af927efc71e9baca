#include "failure.h"

Failure::Failure(List list) : list(list) {}
