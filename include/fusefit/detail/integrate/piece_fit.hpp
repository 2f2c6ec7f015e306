// The polynomial through the integrals at the nodes of one piece, and the error that it may have.
#pragma once

#include <fusefit/detail/integrate/chebyshev_fit.hpp>
#include <fusefit/detail/integrate/integral_nodes.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// What the integrals at the nodes were like when a piece was planned.
struct node_sizes {
  bool is_positive = true;
  std::vector<double> sizes;       ///< that the error is measured by, where the values cancel
  std::vector<std::size_t> rising; ///< the nodes in the order of those

  /// The values are finite constants.
  node_sizes(graph& g, const std::vector<integral_value>& values) : rising(first_numbers(values.size())) {
    const node_id top = common_exponent(g, values);
    for (const integral_value& v : values) {
      is_positive = is_positive && g[v.factor].number() > 1e-3 * g[v.size].number();
      const node_id size = with_exponent(g, v, top).size;
      sizes.push_back(g[size].number());
    }
    std::ranges::sort(rising, {}, [&](std::size_t j) { return sizes[j]; });
  }
};

/// How a piece is fitted.
struct fit_method {
  chebyshev_grid grid;
  node_sizes planned;
  double tolerance = 0;
  bool in_logarithms = true;
};

class piece_fit {
public:
  piece_fit(graph& g, const fit_method& how, const std::vector<integral_value>& values)
      : g_(&g), exponent_(how.in_logarithms ? no_node : common_exponent(g, values)), heights_(heights_of(values)),
        polynomial_(g, how.grid, heights_), allowed_(allowed_error(how)) {}

  [[nodiscard]] const chebyshev_fit& polynomial() const { return polynomial_; }

  /// In the units of the polynomial.
  [[nodiscard]] node_id allowed_error() const { return allowed_; }

  [[nodiscard]] integral_value at(const std::vector<node_id>& point) const {
    const node_id value = polynomial_.at(point);
    return exponent_ == no_node ? integral_value{.exponent = value}
                                : integral_value{value, exponent_, g_->make(op::abs, value)};
  }

private:
  /// The share of the largest value that a polynomial need not be better than next to a zero.
  static constexpr double rounding = 3e-13;

  [[nodiscard]] std::vector<node_id> heights_of(const std::vector<integral_value>& values) const {
    graph& g = *g_;
    std::vector<node_id> heights;
    heights.reserve(values.size());
    for (const integral_value& v : values)
      heights.push_back(exponent_ == no_node ? g.add(g.make(op::log, v.factor), v.exponent)
                                             : with_exponent(g, v, exponent_).factor);
    return heights;
  }

  /// It is relative to the integral's own value where that is positive, and else to its size.
  [[nodiscard]] node_id allowed_error(const fit_method& how) const {
    graph& g = *g_;
    const node_sizes& planned = how.planned;
    const auto times = [&](double share, node_id x) { return g.multiply(g.constant(share), x); };
    const double largest_size = max(planned.sizes[planned.rising.back()], smallest);
    node_id most = g.constant(planned.is_positive ? 0 : 1e-2 * largest_size);
    for (const node_id height : heights_) most = g.make(op::max, most, g.make(op::abs, height));
    if (how.in_logarithms) return g.add(g.constant(how.tolerance), times(rounding, most));

    const auto allowed_at = [&](std::size_t rank) {
      const std::size_t j = planned.rising[rank];
      return times(how.tolerance, planned.is_positive ? heights_[j] : times(planned.sizes[j] / largest_size, most));
    };
    // The lowest nodes may lie next to a zero. The quartile does not, so a steep tail keeps its digits.
    return g.make(op::min, g.make(op::max, times(10, allowed_at(0)), times(rounding, most)),
                  allowed_at(heights_.size() / 4));
  }

  graph* g_;
  node_id exponent_; ///< of a polynomial that is no logarithm, else `no_node`
  std::vector<node_id> heights_;
  chebyshev_fit polynomial_;
  node_id allowed_;
};

} // namespace fusefit::detail
