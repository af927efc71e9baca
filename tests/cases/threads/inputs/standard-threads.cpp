// Foreign C++ that waits through the standard library.
#include <condition_variable>
#include <future>
#include <iostream>
#include <latch>
#include <shared_mutex>
#include <thread>

#include "check.h"
#include <unistd.h>

using namespace std::chrono_literals;

extern "C" void holding_references(void (*body)(void *), void *argument);

static int waits;

// Collects while another thread is in `wait`, and only then calls `release`.
template <class Wait, class Release> static void collect_during(Wait wait, Release release) {
  std::thread waiter([&] { holding_references([](void *it) { (*static_cast<Wait *>(it))(); }, &wait); });
  for (int i = 0; i < 4; i++) std::this_thread::sleep_for(2ms), rootle_collect();
  release();
  waiter.join();
  waits++;
}

extern "C" int wait_in_foreign_code() {
  std::mutex mutex;
  mutex.lock();
  collect_during([&] { std::lock_guard guard(mutex); }, [&] { mutex.unlock(); });

  std::shared_mutex shared;
  shared.lock();
  collect_during([&] { std::shared_lock guard(shared); }, [&] { shared.unlock(); });

  std::condition_variable changed;
  for (bool is_timed : {false, true}) {
    bool is_set = false;
    auto wait = [&] {
      std::unique_lock guard(mutex);
      while (!is_set) is_timed ? void(changed.wait_for(guard, 1h)) : changed.wait(guard);
    };
    collect_during(wait, [&] { std::lock_guard{mutex}, is_set = true, changed.notify_all(); });
  }

  std::promise<int> promise;
  collect_during([&] { CHECK(promise.get_future().get() == 7); }, [&] { promise.set_value(7); });

  std::latch latch(1);
  collect_during([&] { latch.wait(); }, [&] { latch.count_down(); });

  int ends[2];
  CHECK(pipe(ends) == 0 && dup2(ends[0], 0) == 0);
  std::string line;
  collect_during([&] { std::getline(std::cin, line); }, [&] { CHECK(write(ends[1], "hi\n", 3) == 3); });
  CHECK(line == "hi");

  // One thread is stopped inside an initialiser, and the other waits for it to finish.
  std::latch entered(1), may_leave(1);
  auto initialise = [&] { [[maybe_unused]] static int once = (entered.count_down(), may_leave.wait(), 1); };
  std::thread first(initialise);
  entered.wait();
  collect_during(initialise, [&] { may_leave.count_down(); });
  first.join();

  std::thread sleeper([] { holding_references([](void *) { std::this_thread::sleep_for(1h); }, nullptr); });
  collect_during([] {}, [&] { sleeper.detach(); });
  return waits;
}
