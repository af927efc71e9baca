// A module that throws, for catcher.cpp. Built with CATCHER, it is a second one between the two.
#include <stdexcept>
#include <string>

#include "check.h"

struct Collects {
  ~Collects() { rootle_collect(); }
};

extern "C" long fail(long length);

#ifdef CATCHER
extern "C" long recover(long length) {
  List list = count_to(length);
  try {
    return fail(length);
  } catch (const std::range_error &error) {
    return sum(list) + std::stol(error.what());
  }
}
#else
long fail(long length) {
  Collects collects;
  throw std::range_error(std::to_string(sum(count_to(length))));
}
#endif
