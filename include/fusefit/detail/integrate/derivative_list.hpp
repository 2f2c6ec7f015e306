// A function and its derivatives in some inputs, always in one order: the value, and then each slope, followed by
// its curvatures with the inputs up to its own.
#pragma once

#include <fusefit/detail/graph/derivative.hpp>
#include <fusefit/detail/integrate/tabulation.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

class derivative_list {
public:
  /// The places among the wanted inputs that a derivative is taken for: none, one or two.
  using variables = std::vector<std::size_t>;

  explicit derivative_list(const wanted_tables& wanted) : inputs_(wanted.inputs) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      slopes_.push_back(entries_.size());
      entries_.push_back({i});
      for (std::size_t j = 0; j <= i && wanted.order > 1; ++j) entries_.push_back({i, j});
    }
  }

  [[nodiscard]] const std::vector<variables>& entries() const { return entries_; }

  [[nodiscard]] std::vector<node_id> nodes_for(graph& g, node_id value) const {
    forward_derivatives derive{g, inputs_};
    std::vector<node_id> nodes;
    for (const variables& entry : entries_) {
      node_id id = value;
      for (const std::size_t variable : entry) {
        const sparse_gradient& slopes = derive(id);
        const auto found = std::ranges::find(slopes, variable, &sparse_gradient::value_type::first);
        id = found != slopes.end() ? found->second : zero_node;
      }
      nodes.push_back(id);
    }
    return nodes;
  }

  /// Leibniz's rule: for each entry of a product, the pairs of entries of its factors that add up to it.
  [[nodiscard]] std::vector<std::vector<std::array<std::size_t, 2>>> product_rule() const {
    std::vector<std::vector<std::array<std::size_t, 2>>> sums{{{0, 0}}};
    for (std::size_t k = 1; k < entries_.size(); ++k) {
      sums.push_back({{k, 0}, {0, k}});
      if (entries_[k].size() == 1) continue;
      const std::size_t i = slopes_[entries_[k][0]];
      const std::size_t j = slopes_[entries_[k][1]];
      append(sums.back(), {{i, j}, {j, i}});
    }
    return sums;
  }

  /// Replaces the entries of a function by those of its logarithm.
  void take_logarithm(std::span<double> values) const {
    for (std::size_t k = 1; k < entries_.size(); ++k) {
      values[k] /= values.front();
      if (entries_[k].size() == 2) values[k] -= values[slopes_[entries_[k][0]]] * values[slopes_[entries_[k][1]]];
    }
    values.front() = std::log(values.front());
  }

private:
  std::vector<std::size_t> inputs_;
  std::vector<variables> entries_ = std::vector<variables>(1);
  std::vector<std::size_t> slopes_; ///< the place of each among the entries
};

} // namespace fusefit::detail
