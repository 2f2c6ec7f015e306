#pragma once

#include <fusefit/detail/graph/tape.hpp>
#include <fusefit/likelihood/detail/large_matrix.hpp>
#include <fusefit/likelihood/detail/result_layout.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The matrices of a call that are too large for its tape, which then gives only the value, the gradient and the
/// entries that these need.
class host_matrices {
public:
  /// The Hessian is `outer` plus `curvature`. The nodes that they need are added to `roots`.
  host_matrices(matrix_parts outer, matrix_parts curvature, std::vector<node_id>& roots)
      : outer_(std::move(outer), roots), curvature_(std::move(curvature), roots), outputs_(roots.size()) {}

  /// Writes all the results, from the `values` that the tape of those roots has left.
  void read(const tape& steps, std::span<const double> values, std::span<const compensated> totals,
            result_layout layout, std::span<double> results) {
    steps.read(values, outputs_);
    std::copy_n(outputs_.begin(), layout.outer(), results.begin());
    const std::span<double> outer = results.subspan(layout.outer(), triangle_size(layout.parameters));
    std::fill(outer.begin(), outer.end(), 0.0);
    outer_.add_to(outer, outputs_, totals);
    if (layout.kind != pass_kind::hessian) return;
    const std::span<double> hessian = results.subspan(layout.hessian());
    std::copy(outer.begin(), outer.end(), hessian.begin());
    curvature_.add_to(hessian, outputs_, totals);
  }

private:
  large_matrix outer_;
  large_matrix curvature_;
  std::vector<double> outputs_;
};

} // namespace fusefit::detail
