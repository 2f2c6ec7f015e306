// A formula and the derivatives that a call wants, compiled to run at many points.
#pragma once

#include <fusefit/detail/integrate/derivative_list.hpp>
#include <fusefit/detail/integrate/lattice_convolution.hpp>
#include <fusefit/detail/integrate/scalar_program.hpp>
#include <fusefit/detail/simd/machine.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

class derivative_loop {
public:
  derivative_loop(graph& g, node_id formula, const wanted_tables& wanted) {
    std::vector<node_id> roots = derivative_list{wanted}.nodes_for(g, formula);
    for (const node_id root : roots) is_used_.push_back(root != zero_node);
    std::erase(roots, zero_node);
    const loop_body body{g, roots};
    columns_ = body.columns;
    coefficients_ = scalar_program{g, body.coefficients};
    program_ = assemble(storing(body, evaluation::fast));
  }

  /// The numbers of the columns and dummies that it reads, in the order in which it takes them.
  [[nodiscard]] const std::vector<std::size_t>& columns() const { return columns_; }

  /// Sets the parameters' values. It must not be moved between this and its use.
  void load(std::span<const double> values) { machine_.load(program_, coefficients_.run(values)); }

  function_values operator()(column_pointers columns, std::size_t count) {
    function_values values(is_used_.size());
    std::vector<double*> outputs;
    for (std::size_t k = 0; k < values.size(); ++k)
      if (is_used_[k]) outputs.push_back((values[k] = std::vector<double>(count)).data());
    machine_.map(columns, count, outputs);
    return values;
  }

private:
  std::vector<bool> is_used_;
  std::vector<std::size_t> columns_;
  scalar_program coefficients_;
  program program_;
  machine machine_;
};

} // namespace fusefit::detail
