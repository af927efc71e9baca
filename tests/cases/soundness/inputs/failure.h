// An exception whose constructor the thrower cannot see.
#pragma once
#include "check.h"

struct Failure {
  List list;
  explicit Failure(List list);
};
