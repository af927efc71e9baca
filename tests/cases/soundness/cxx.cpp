// C++: handlers and destructors that collect, thrown references, lambdas and library types.
// ENV: ROOTLE_STRESS=1 ROOTLE_VERIFY=1
// FLAGS: -std=c++17
// STDOUT: done
#include "check.h"
#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <stdexcept>
#include <variant>

static long destroyed;

struct Guard {
  List list;
  ~Guard() {
    rootle_collect();
    destroyed += sum(list);
  }
};

struct Error {
  int code;
  List irritants;
};

NOINLINE static void descend(int depth, int kind) {
  Guard guard{count_to(2)};
  if (depth > 0) return descend(depth - 1, kind);
  if (kind == 0) throw std::runtime_error("text");
  if (kind == 1) throw Error{7, count_to(4)};
  throw count_to(3);
}

NOINLINE static long catches(int kind) {
  List kept = count_to(5);
  try {
    try {
      descend(2, kind);
    } catch (...) {
      kept = cons(100, kept);
      throw;
    }
  } catch (const std::exception &error) {
    kept = cons(error.what()[0] == 't', kept);
  } catch (const Error &error) {
    rootle_collect();
    kept = cons(error.code + sum(error.irritants), kept);
  } catch (List list) {
    rootle_collect();
    kept = cons(sum(list), kept);
  }
  return sum(kept);
}

struct Shape {
  virtual long area() = 0;
};

struct Holder : Shape {
  List list = count_to(3);
  NOINLINE long area() override {
    rootle_collect();
    return sum(list);
  }
};

NOINLINE static long call(const std::function<long()> &function) {
  rootle_collect();
  return function();
}

NOINLINE static std::optional<List> maybe(long length) {
  if (length == 0) return std::nullopt;
  return count_to(length);
}

NOINLINE static std::pair<List, List> both() { return {count_to(1), count_to(2)}; }

NOINLINE static void library_types() {
  List list = count_to(3);
  std::function<long()> by_value = [list] { return sum(cons(1, list)); };
  std::optional<List> optional = maybe(2);
  std::variant<long, List> variant = count_to(4);
  auto [first, second] = both();
  std::array<List, 20> lists;
  for (int i = 0; i < 20; i++) lists[i] = cons(i * 7 % 20, nullptr);
  std::sort(lists.begin(), lists.end(), [](List a, List b) { return sum(cons(0, a)) < sum(b); });
  for (int i = 0; i < 20; i++) CHECK(lists[i]->value == i);
  CHECK(call(by_value) == 7 && call([&] { return sum(list); }) == 6);
  CHECK(sum(*optional) == 3 && sum(std::get<List>(variant)) == 10 && sum(first) + sum(second) == 4);
}

int main() {
  rootle_init(nullptr);
  CHECK(catches(0) == 116 && catches(1) == 132 && catches(2) == 121 && destroyed == 27);
  Holder holder;
  static Holder lasting;
  CHECK(static_cast<Shape &>(holder).area() + static_cast<Shape &>(lasting).area() == 12);
  library_types();
  puts("done");
}
