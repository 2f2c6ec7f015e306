// Users' formulas and models nest to any depth, and the call stack does not. These keep the nesting on the heap.
#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The children of a tree's node. However deep the tree is, destroying it takes little stack.
template <std::movable Child>
class child_list : public std::vector<Child> {
public:
  using std::vector<Child>::vector;

  child_list(std::vector<Child> children) // NOLINT(google-explicit-constructor)
      : std::vector<Child>(std::move(children)) {}
  child_list(const child_list&) = default;
  child_list(child_list&&) noexcept = default;
  child_list& operator=(const child_list&) = default;
  child_list& operator=(child_list&&) noexcept = default;

  ~child_list() {
    if (!this->empty()) release();
  }

private:
  static constexpr std::size_t deepest = 64;

  /// A list that lies too deep leaves its children to the outermost one.
  [[gnu::noinline]] void release() noexcept {
    thread_local std::size_t depth = 0;
    thread_local std::vector<Child>* outermost = nullptr;
    if (depth == deepest) {
      for (Child& child : *this) outermost->push_back(std::move(child));
      return;
    }
    if (depth++ == 0) outermost = this;
    while (!this->empty()) {
      const Child last = std::move(this->back());
      this->pop_back();
    }
    --depth;
  }
};

/// One call of a recursive function, as an object. `next()` gives each call that it makes in turn, `take()` hands
/// it that call's result, and `finish()` gives its own.
template <class Call>
concept nested_call = requires(Call call) {
  { call.next() } -> std::same_as<std::optional<Call>>;
  call.take(call.finish());
};

/// The result of a call, with all the calls that it makes.
template <nested_call Call>
auto run_nested(Call outermost) {
  std::vector<Call> open;
  open.push_back(std::move(outermost));
  for (;;) {
    if (std::optional<Call> inner = open.back().next()) {
      open.push_back(*std::move(inner));
      continue;
    }
    auto result = open.back().finish();
    open.pop_back();
    if (open.empty()) return result;
    open.back().take(std::move(result));
  }
}

} // namespace fusefit::detail
