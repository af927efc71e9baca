// A suspended coroutine's frame is in memory from `new`, which nothing scans.
// OPT: O2
// FLAGS: -std=c++20
// REFUSED: coroutine.cpp:21: in function `...hold...`: a reference is live while a coroutine is suspended
// REFUSED: cure: hold it with rootle_handle_new
#include "check.h"
#include <coroutine>

struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

Task hold() {
  List list = count_to(3);
  co_await std::suspend_always{};
  CHECK(sum(list) == 6);
}
