// References in the standard library's containers, and in exceptions, live until that memory is freed.
// ENV: ROOTLE_VERIFY=1
// MANAGED: inputs/failure.cpp
// STDOUT: done
#include "inputs/failure.h"
#include <algorithm>
#include <any>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

struct Held { List list; };

static rootle_ref watched;

// A list whose death can be seen.
NOINLINE static Held watched_list() {
  List list = count_to(3);
  watched = rootle_weak_new((rootle_ref)list);
  return {list};
}

NOINLINE static void churn() {
  for (int i = 0; i < 4; i++) count_to(2000), i % 2 ? rootle_collect() : rootle_collect_minor();
}

NOINLINE static void in_a_vector() {
  std::vector<Held> lists{watched_list()};
  for (int i = 1; i < 5000; i++) lists.push_back({cons(i, 0)});
  lists.insert(lists.begin(), {cons(-1, 0)});
  auto copy = lists;
  lists = {};
  churn();
  CHECK(sum(copy[1].list) == 6 && copy[5000].list->value == 4999);
}

template <class Map> NOINLINE static void in_a_map() {
  Map lists;
  lists[0] = watched_list();
  for (int i = 1; i < 500; i++) lists[i] = {cons(i, 0)};
  churn();
  CHECK(sum(lists[0].list) == 6 && lists[499].list->value == 499);
}

NOINLINE static void in_a_deque() {
  std::deque<Held> lists{watched_list()};
  for (int i = 1; i < 500; i++) lists.push_front({cons(i, 0)});
  churn();
  CHECK(sum(lists.back().list) == 6 && lists.front().list->value == 499);
}

NOINLINE static void in_closures() {
  List one = watched_list().list, two = count_to(1), three = count_to(2);
  std::vector<std::function<long()>> closures{[one] { return sum(one); }, [=] { return sum(one) + sum(two) + sum(three); }};
  std::any any = Held{three};
  auto shared = std::make_shared<Held>(Held{two});
  churn();
  CHECK(closures[0]() == 6 && closures[1]() == 10 && sum(std::any_cast<Held>(any).list) == 3 && sum(shared->list) == 1);
}

NOINLINE static void in_a_sorts_buffer() {
  Held lists[50] = {watched_list()};
  for (int i = 1; i < 50; i++) lists[i] = {cons(100 - i, 0)};
  std::stable_sort(lists, lists + 50, [](Held left, Held right) {
    rootle_collect_minor();
    return left.list->value < right.list->value;
  });
  for (int i = 1; i < 50; i++) CHECK(lists[i].list->value == 50 + i);
}

NOINLINE static void in_an_exception() {
  try {
    throw Failure(watched_list().list);
  } catch (const Failure &failure) {
    churn();
    CHECK(sum(failure.list) == 6);
  }
}

int main() {
  rootle_init(nullptr);
  for (auto use : {in_a_vector, in_a_map<std::map<int, Held>>, in_a_map<std::unordered_map<int, Held>>,
                   in_a_deque, in_closures, in_a_sorts_buffer, in_an_exception}) {
    use();
    rootle_collect();
    CHECK(!rootle_weak_get(watched));
  }
  puts("done");
}
