// The boundary terms of the derivatives of ∫ kernel(r) f(r) dr, for any smooth f.
//
// The end of a piece that moves from r by δ adds δ kernel(r + δ/2) f(r + δ/2), to second order. That is an *amount*
// times f(r), and a *moment* times its slope. Like δ, both are 0 but have derivatives.
#pragma once

#include <fusefit/detail/integrate/derivative_loop.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace fusefit::detail {

/// At the very end of a panel, a tie or a rounding may give a formula the branch of the next one.
inline interval just_inside(interval side) {
  const double margin = min(1e-11 * side.width() + 8 * epsilon * magnitude(side).hi, side.width() / 2);
  return {side.lo + margin, side.hi - margin};
}

class boundary_loop {
public:
  /// The kernel is a formula in column 0, and `survey` is that of its integral.
  boundary_loop(graph& g, node_id kernel, node_id survey, const wanted_tables& wanted)
      : boundary_loop(g, factors_of(g, kernel, survey), wanted) {}

  /// For the panels that the survey has chosen. There are none if the kernel has a root at a cut that moves.
  std::optional<boundary_terms> operator()(const nested_rule& rule, std::span<const double> values) {
    std::vector<moving_end> ends;
    std::vector<double> offsets;
    for (const leaf_panel& leaf : rule.leaves()) {
      const auto& [side, towards] = leaf.points;
      const auto& [range, motions] = rule.piece_of(leaf, 0);
      if (side.lo == range.lo && !motions.front().stays()) {
        if (towards == crowding::low) return std::nullopt;
        ends.push_back({&motions.front(), just_inside(side).lo, -1});
        offsets.push_back(side.lo);
      }
      if (side.hi == range.hi && !motions.back().stays()) {
        if (towards == crowding::high) return std::nullopt;
        ends.push_back({&motions.back(), just_inside(side).hi, 1});
        offsets.push_back(side.hi);
      }
    }
    return boundary_terms{offsets, at(ends, amounts_, values), at(ends, moments_, values)};
  }

private:
  struct factors {
    node_id amount = zero_node;
    node_id moment = zero_node;
  };

  struct moving_end {
    const cut_motion* motion = nullptr;
    double inside = 0; ///< where the kernel is taken
    double sign = 0;
  };

  boundary_loop(graph& g, factors of, const wanted_tables& wanted)
      : amounts_(g, of.amount, wanted), moments_(g, of.moment, wanted) {}

  static factors factors_of(graph& g, node_id kernel, node_id survey) {
    const node_id shift = moving_points{g, integrand_switches(g, g[survey].used(), op::dummy)}.shift_of_cut(0, 0);
    const node_id half = g.divide(shift, g.constant(2));
    const node_id halfway = g.add(g.leaf(op::column, 0), half);
    const node_id amount = g.multiply(shift, with_columns(g, [&](std::size_t) { return halfway; })(kernel));
    return {amount, g.multiply(amount, half)};
  }

  static function_values at(const std::vector<moving_end>& ends, derivative_loop& loop,
                            std::span<const double> values) {
    function_values columns;
    std::vector<const double*> pointers;
    for (const std::size_t number : loop.columns()) {
      std::vector<double>& column = columns.emplace_back();
      for (const moving_end& end : ends)
        column.push_back(number == 0 ? end.inside : end.motion->field(cut_dummy::numbered(number).field));
      pointers.push_back(column.data());
    }
    loop.load(values);
    function_values terms = loop(pointers, ends.size());
    for (std::vector<double>& term : terms)
      for (std::size_t i = 0; i < term.size(); ++i) term[i] *= ends[i].sign;
    return terms;
  }

  derivative_loop amounts_;
  derivative_loop moments_;
};

} // namespace fusefit::detail
