// Foreign C++ at both ends of an exception's flight.
#include <stdexcept>

extern "C" void throw_error() { throw std::runtime_error("thrown"); }

extern "C" int catch_error(long (*body)(int), int argument) {
  try {
    body(argument);
    return 0;
  } catch (const std::runtime_error &) {
    return 1;
  }
}
