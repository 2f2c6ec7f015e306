#pragma once

#include <fusefit/detail/graph/event_formula.hpp>

#include <cstddef>

namespace fusefit::detail {

/// Where the results of a call lie: the value, the gradient, then two lower triangles.
struct result_layout {
  pass_kind kind = pass_kind::value;
  std::size_t parameters = 0;

  static constexpr std::size_t gradient = 1;
  [[nodiscard]] std::size_t outer() const { return gradient + (kind == pass_kind::value ? 0 : parameters); }
  [[nodiscard]] std::size_t hessian() const {
    return outer() + (has_outer_product(kind) ? triangle_size(parameters) : 0);
  }
  [[nodiscard]] std::size_t size() const {
    return hessian() + (kind == pass_kind::hessian ? triangle_size(parameters) : 0);
  }
};

} // namespace fusefit::detail
