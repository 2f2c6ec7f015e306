#pragma once

#include <fusefit/model/compose.hpp>

#include <concepts>
#include <string_view>
#include <tuple>
#include <vector>

/// The built-in shapes as structs, with named fields. Products, mixtures and sums of them keep the whole tree in
/// their type, which `plain_nll` needs. The function of the same name in `fusefit` gives the same shape as a `pdf`.
namespace fusefit::shapes {

/// A type that a shape's formulas compute in: `expression`, to record them, or a wrapped double, to evaluate them.
template <class T>
concept real = detail::real<T>;

/// The observable that a shape is a density in. Anything else in its place is a compile error that says so.
struct axis : observable {
  /// Any observable converts to it.
  axis(const observable& x) : observable(x) {} // NOLINT(google-explicit-constructor)

  /// @private
  template <std::convertible_to<expression> Other>
    requires(!std::derived_from<Other, observable>)
  axis(const Other& /*unused*/) : observable("", 0, 1) { // NOLINT(google-explicit-constructor)
    static_assert(std::derived_from<Other, observable>,
                  "fusefit: the first argument of a shape must be an observable, not a parameter or a number");
  }
};

} // namespace fusefit::shapes
