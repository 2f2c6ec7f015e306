// A matrix of a large likelihood, filled by loops on the host. A graph spends about a hundred bytes on each
// product, so here it supplies only the entries of sparse matrices.
#pragma once

#include <fusefit/detail/graph/derivative.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/math/compensated.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// For each row its entries that may not be 0, as (column, node), by rising column.
using sparse_matrix = std::vector<sparse_gradient>;

/// The product Mᵀ S M, for a symmetric S. The columns of M are the free parameters.
struct congruence {
  sparse_matrix m;
  sparse_matrix s{};           ///< empty where S is dense
  std::size_t first_total = 0; ///< a dense S is the lower triangle that starts at this total

  /// The columns in which M has entries, rising.
  [[nodiscard]] std::vector<std::size_t> parameters() const {
    std::vector<std::size_t> all;
    for (const sparse_gradient& row : m)
      for (const auto& entry : row) all.push_back(entry.first);
    std::sort(all.begin(), all.end());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }
};

/// A symmetric matrix over the free parameters, as the sum of a sparse lower triangle and some products.
struct matrix_parts {
  sparse_matrix entries;
  std::vector<congruence> products{};
};

class large_matrix {
public:
  /// Adds the nodes that it needs to `roots`. The tape that is made of those then gives their values.
  large_matrix(matrix_parts parts, std::vector<node_id>& roots)
      : parts_(std::move(parts)), half_(parts_.entries.size()) {
    const auto make_outputs = [&](sparse_matrix& matrix) {
      for (sparse_gradient& row : matrix)
        for (auto& entry : row) roots.push_back(std::exchange(entry.second, static_cast<node_id>(roots.size())));
    };
    make_outputs(parts_.entries);
    for (congruence& product : parts_.products) {
      make_outputs(product.m);
      make_outputs(product.s);
      parameters_.push_back(product.parameters());
    }
  }

  /// Adds the matrix to a lower triangle.
  void add_to(std::span<double> triangle, std::span<const double> outputs, std::span<const compensated> totals) {
    for (std::size_t p = 0; p < parts_.entries.size(); ++p)
      for (const auto& [q, output] : parts_.entries[p]) triangle[triangle_index(p, q)] += outputs[output];
    for (std::size_t k = 0; k < parts_.products.size(); ++k)
      for (std::size_t i = 0; i < parts_.products[k].m.size(); ++i) {
        gather_row(parts_.products[k], i, outputs, totals);
        for (const auto& [p, output] : parts_.products[k].m[i]) spread_row(triangle, p, outputs[output], k);
        for (const std::size_t q : parameters_[k]) half_[q] = 0;
      }
  }

private:
  // With T the lower triangle of S, its diagonal halved, Mᵀ S M is Mᵀ T M plus the transpose of that. So each entry
  // of S is read once, and in the order in which they are stored.

  /// Adds row i of T M to `half_`.
  void gather_row(const congruence& product, std::size_t i, std::span<const double> outputs,
                  std::span<const compensated> totals) {
    const auto add = [&](std::size_t j, double entry) {
      for (const auto& [q, output] : product.m[j]) half_[q] += (j == i ? entry / 2 : entry) * outputs[output];
    };
    if (product.s.empty()) {
      for (std::size_t j = 0; j <= i; ++j) add(j, totals[product.first_total + triangle_index(i, j)].value());
      return;
    }
    for (const auto& [j, output] : product.s[i])
      if (j <= i) add(j, outputs[output]);
  }

  /// Adds `slope * half_` to both row p and column p, over the parameters of product k.
  void spread_row(std::span<double> triangle, std::size_t p, double slope, std::size_t k) const {
    for (const std::size_t q : parameters_[k])
      if (half_[q] != 0) triangle[triangle_index(p, q)] += (q == p ? 2 : 1) * slope * half_[q];
  }

  matrix_parts parts_;                               ///< with the number of an output in place of each node
  std::vector<std::vector<std::size_t>> parameters_; ///< of each product
  std::vector<double> half_;                         ///< all 0 between rows
};

} // namespace fusefit::detail
