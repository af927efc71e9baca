// Reduces C types to what the calling convention sees, for comparison with the Rust source.
#include <rootle.h>
#include <type_traits>

using Word = uint64_t;
template <size_t N> using Words = Word[N];
template <class Result, class... Parameters> using Function = Result (*)(Parameters...);

template <class T> struct Reduce { using Type = T; };
template <class T> using Shape = typename Reduce<T>::Type;
template <class T> struct Reduce<T *> { using Type = Word; };
template <class Result, class... Parameters> struct Reduce<Result (*)(Parameters...)> {
  using Type = Function<Shape<Result>, Shape<Parameters>...>;
};

// Taking the address also shows that the library exports the function.
#define FUNCTION(name, ...) \
  static_assert(std::is_same_v<Shape<decltype(&name)>, __VA_ARGS__>, #name); \
  auto address_of_##name = &name;

#define STRUCT(name, ...) \
  struct rust_##name { __VA_ARGS__ }; \
  static_assert(sizeof(rust_##name) == sizeof(name), #name);

#define FIELD(name, field) \
  static_assert(offsetof(name, field) == offsetof(rust_##name, field), #field); \
  static_assert(std::is_same_v<Shape<decltype(name::field)>, decltype(rust_##name::field)>, #field);

int main() {}
