// Formulas as users and shapes write them: immutable trees that share their branches.
#pragma once

#include <memory>
#include <utility>

namespace fusefit {

namespace detail {
struct term;
} // namespace detail

/// A formula in numbers, parameters and observables, such as `mean + 0.563`. It is cheap to copy, and may nest to
/// any depth.
class expression {
public:
  /// The number 0.
  expression() : expression(0.0) {}
  /// A constant. Any number converts to one.
  expression(double number); // NOLINT(google-explicit-constructor)

  // Formulas are full of temporaries, and compile much sooner if these are calls.
  /// @cond
  [[gnu::noinline]] expression(const expression&) = default;
  expression(expression&&) noexcept = default;
  [[gnu::noinline]] expression& operator=(const expression&) = default;
  [[gnu::noinline]] expression& operator=(expression&&) noexcept = default;
  [[gnu::noinline]] ~expression() = default;

  explicit expression(std::shared_ptr<const detail::term> top) : root_(std::move(top)) {}
  [[nodiscard]] const detail::term& root() const { return *root_; }
  /// @endcond

private:
  std::shared_ptr<const detail::term> root_;
};

} // namespace fusefit
