// A function of one variable that is too costly to compute for each event, and so is tabulated in each call.
//
// Its value, and its first and second derivatives in the inputs θ, are piecewise polynomials T, T_i and T_ij. In a
// graph it is their Taylor series about the inputs that they were filled for:
//
//     T(x) + Σ δθ_i T_i(x) + ½ Σ δθ_i δθ_j T_ij(x)
//
// Each δθ is a `change`, which is 0 but has derivatives. So the usual rules give the derivatives of the function,
// and the `change` nodes that a program needs tell which tables it needs.
#pragma once

#include <fusefit/detail/graph/graph.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/detail/util/polymorphic.hpp>
#include <fusefit/math/detail/region.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The derivatives that a call needs.
struct wanted_tables {
  std::vector<std::size_t> inputs{}; ///< in rising order
  std::size_t order = 0;

  auto operator<=>(const wanted_tables&) const = default;
};

/// The only part of a graph that changes. Like the rest of a compiled likelihood, it serves one call at a time.
class table_source : public polymorphic {
public:
  static constexpr std::size_t most_pieces = 1024;

  /// `inputs` are the numbers of those that it depends on, in rising order.
  table_source(interval range, std::vector<std::size_t> inputs) : range_(range), inputs_(std::move(inputs)) {
    for (std::size_t i = 0; i < 1 + inputs_.size() + triangle_size(inputs_.size()); ++i)
      tables_.push_back(constant_table(0, most_pieces));
  }

  /// Fills the tables, unless that has been done for these values of the graph's inputs. Returns a *stamp*: a
  /// number that is not 0, and changes whenever the function does.
  virtual double fill(std::span<const double> values, const wanted_tables& wanted) = 0;

  [[nodiscard]] interval range() const { return range_; }
  [[nodiscard]] const std::vector<std::size_t>& inputs() const { return inputs_; }

  /// T; and T_i and T_ij, for places among inputs().
  [[nodiscard]] const std::shared_ptr<lookup_table>& values() const { return tables_.front(); }
  [[nodiscard]] const std::shared_ptr<lookup_table>& slopes(std::size_t i) const { return tables_[1 + i]; }
  [[nodiscard]] const std::shared_ptr<lookup_table>& curvatures(std::size_t i, std::size_t j) const {
    return tables_[1 + inputs_.size() + triangle_index(i, j)];
  }

  /// With room for so many pieces.
  [[nodiscard]] std::shared_ptr<lookup_table> constant_table(double value, std::size_t room) const {
    auto table = std::make_shared<lookup_table>(piecewise::length(room));
    piecewise::write_constant(range_, value, *table);
    return table;
  }

private:
  interval range_;
  std::vector<std::size_t> inputs_;
  std::vector<std::shared_ptr<lookup_table>> tables_;
};

/// The function of a region's tables at x. Each δθ stands under a `unit`, so that evaluation drops its term.
inline node_id tabulated_at(graph& g, const std::shared_ptr<const region>& over, node_id x) {
  const table_source& source = *over->tables;
  const node_id stamp = g.make(op::survey, {.over = over}, zero_node);
  const node_id place = g.make(op::select, stamp, x, zero_node); // so that nothing is kept from other tables
  const auto look_up = [&](const std::shared_ptr<lookup_table>& table) {
    return g.make(op::series, {table, over}, place);
  };
  const auto change = [&](std::size_t i) {
    return g.make(op::change, g.leaf(op::input, source.inputs()[i]), stamp, zero_node);
  };
  const auto vanishing = [&](node_id a) { return g.make(op::log, g.make(op::unit, a)); };

  const node_id one = g.make(op::series, {.table = source.constant_table(1, 1)}, place); // which varies if x does
  node_id first_order = zero_node;
  node_id second_order = zero_node;
  for (std::size_t i = 0; i < source.inputs().size(); ++i) {
    first_order = g.add(first_order, g.multiply(change(i), look_up(source.slopes(i))));
    node_id row = g.multiply(change(i), g.divide(look_up(source.curvatures(i, i)), g.constant(2)));
    for (std::size_t j = 0; j < i; ++j) row = g.add(row, g.multiply(change(j), look_up(source.curvatures(i, j))));
    second_order = g.add(second_order, g.multiply(vanishing(g.multiply(change(i), one)), vanishing(row)));
  }
  return g.add(look_up(source.values()), g.add(vanishing(first_order), second_order));
}

} // namespace fusefit::detail
