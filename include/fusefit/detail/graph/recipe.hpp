#pragma once

#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/detail/util/lists.hpp>

#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// Factors of a running product lie between this and its inverse, so that four of them cannot overflow.
inline constexpr double least_factor = 0x1p-250;

/// What a loop over events is to compute. Every backend starts from one of these.
///
/// Its totals are the `sums`, followed by the lower triangle of Σ left[i] * right[j].
struct recipe {
  struct check {
    node_id value = zero_node;
    double lo = 0;
    double hi = 0;
    bool operator==(const check&) const = default;
  };

  graph nodes{};
  std::vector<check> checks{}; ///< an event outside one of these needs careful evaluation
  node_id product = no_node;   ///< its logarithm adds to total 0; checked against `least_factor`
  std::vector<node_id> sums{};
  std::vector<node_id> left{};
  std::vector<node_id> right{};
  std::vector<node_id> stores{}; ///< written out for each event
  /// For a loop that adds up the stores itself: what a row's moments are weighted by, what the products of its
  /// scores are, and what they are in a pass for the variance.
  std::vector<node_id> weights{};

  [[nodiscard]] std::size_t totals() const { return sums.size() + triangle_size(left.size()); }

  [[nodiscard]] std::vector<node_id> roots() const {
    std::vector<node_id> all;
    all.reserve(checks.size());
    for (const check& c : checks) all.push_back(c.value);
    if (product != no_node) all.push_back(product);
    for (const auto* list : {&sums, &left, &right, &stores}) append(all, *list);
    return all;
  }
};

/// The recipe that only writes out the roots of a loop.
inline recipe storing(const loop_body& body, evaluation mode) {
  recipe r;
  r.stores = for_evaluation(body.nodes, r.nodes, mode)(body.roots);
  return r;
}

} // namespace fusefit::detail
