// An integral that depends on conditions, as a piecewise polynomial in them.
//
// The pieces and their degrees are chosen for one set of inputs. The integrals at the nodes are done in each call,
// and so is the check that the polynomials are still good enough. Where the integral is positive its logarithm is
// interpolated, which keeps the relative error small however far it falls.
#pragma once

#include <fusefit/detail/integrate/chebyshev_fit.hpp>
#include <fusefit/detail/integrate/integral_nodes.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t most_interpolated_conditions = 3;

/// A condition may take only a few values, as a tag does, and a formula may then treat one of them in a way that no
/// node would show. These are the comparisons that can: tests for equality, and those of a condition with a number.
inline std::vector<node_id> exact_tests(const graph& g, std::span<const node_id> roots, std::size_t axes) {
  std::vector<node_id> found;
  for (const node_id id : g.needed(roots, [](const node& n) { return n.code == op::shift; })) {
    const node& n = g[id];
    if (!n.varies() || (n.code != op::equal && n.code != op::less && n.code != op::less_equal)) continue;
    const auto is_bare = [&](node_id operand) {
      return g[operand].code == op::column || g[operand].code == op::constant;
    };
    if ((n.code == op::equal || (is_bare(n.operands[0]) && is_bare(n.operands[1]))) &&
        std::ranges::min(leaves_under(g, std::array{id}, op::column)) >= axes)
      found.push_back(id);
  }
  return found;
}

class interpolation {
public:
  struct problem {
    node_id factor = one_node;
    node_id exponent = zero_node;
    std::vector<std::size_t> conditions{}; ///< their columns
    box ranges{};                          ///< of those
    std::vector<double> inputs{};          ///< the values to plan for
    bool is_fixed = false;                 ///< it has no inputs, so the nodes are integrated only now
  };

  interpolation(graph& g, const axis_group& axes, problem what)
      : g_(&g), axes_(&axes), what_(std::move(what)), tolerance_(std::min(100 * axes.over().tolerance, 1e-3)),
        has_moving_cuts_(any_moves(integrand_switches(g, std::array{what_.factor, what_.exponent}, op::column))),
        measure_(g, integral_at(stand_ins(), true)) {
    for (std::size_t i = 0; i < what_.conditions.size(); ++i) look_along(i);
  }

  /// Its fault says if the integral is not finite, or takes too many pieces.
  integral_value run() {
    if (const std::optional<integral_value> found = on(what_.ranges)) return *found;
    return {.fault = g_->constant(needs_new_plan)};
  }

  [[nodiscard]] std::size_t integrals() const { return integrals_; }

private:
  /// Calls may find this many times the error that was planned for.
  static constexpr double slack = 30;
  /// A piece this narrow, as a share of the range, lies on a root or a step and is taken as it comes.
  static constexpr double narrowest = 1e-12;

  /// The share of the largest value that no polynomial need be better than.
  static constexpr double rounding = 3e-13;

  /// What the integrals at the nodes of a grid show.
  struct verdict {
    bool is_finite = true;
    bool is_good = false;
    bool in_logarithms = true;
    double least_size = 0; ///< that the error is measured by, where the values cancel
    double depth = 1;      ///< about the least of some positive values over the largest
    std::size_t worst_axis = 0;
  };

  /// The polynomial of one piece, and the error that it may have.
  struct trial {
    chebyshev_fit fit;
    node_id exponent; ///< of a polynomial that is no logarithm, else `no_node`
    node_id unit;

    [[nodiscard]] integral_value at(graph& g, const std::vector<node_id>& point) const {
      const node_id value = fit.at(point);
      return exponent == no_node ? integral_value{.exponent = value}
                                 : integral_value{value, exponent, g.make(op::abs, value)};
    }
  };

  [[nodiscard]] std::vector<node_id> stand_ins() const {
    std::vector<node_id> inputs;
    for (std::size_t i = 0; i < what_.conditions.size(); ++i)
      inputs.push_back(g_->leaf(op::input, what_.inputs.size() + i));
    return inputs;
  }

  static std::vector<node_id> constants(graph& g, const std::vector<double>& values) {
    std::vector<node_id> nodes;
    for (const double x : values) nodes.push_back(g.constant(x));
    return nodes;
  }

  [[nodiscard]] integral_value integral_at(const std::vector<node_id>& conditions, bool measured) const {
    copier at = with_columns(*g_, [&](std::size_t column) {
      return contains(what_.conditions, column) ? conditions[index_of(what_.conditions, column)] : no_node;
    });
    const node_id factor = at(what_.factor);
    return axes_->integral(*g_, factor, at(what_.exponent), measured);
  }

  integral_value measure(graph& target, const std::vector<double>& conditions) {
    std::vector<double> inputs = what_.inputs;
    append(inputs, conditions);
    return measure_(target, inputs);
  }

  /// Finds the cuts along a condition. For a lone one it also finds corners, and peaks that the nodes could miss.
  void look_along(std::size_t i) {
    std::vector<std::size_t> order{what_.conditions[i]};
    std::vector<windows> ranges{{what_.ranges[i]}};
    const bool is_alone = what_.conditions.size() == 1;
    if (is_alone) append(order, axes_->columns());
    if (is_alone) append(ranges, axes_->over().axes);
    graph g;
    copier at_inputs{*g_, g,
                     [&](node_id id) {
                       const node& n = (*g_)[id];
                       if (n.code == op::column) return g.leaf(op::column, index_of(order, std::size_t{n.datum}));
                       return n.code == op::input ? g.constant(what_.inputs[n.datum]) : no_node;
                     },
                     true};
    const node_id factor = at_inputs(what_.factor);
    const node_id integrand = g.multiply(factor, g.make(op::exp, at_inputs(what_.exponent)));
    if (is_alone) peak_finder{g, integrand, ranges}.find({}, what_.ranges[i], peaks_);
    if (ranges.size() > most_quadrature_axes) ranges.resize(1);
    std::vector<integrand_switch> switches = integrand_switches(g, std::array{integrand}, op::column);
    std::erase_if(switches, [&](const integrand_switch& s) { return s.axes.back() >= ranges.size(); });
    partition cuts{g, std::move(switches), ranges};
    cuts.set_inputs({});
    cuts_.emplace_back();
    for (const piece& part : cuts.pieces(0, {})) cuts_.back().push_back(part.range.lo);
  }

  /// The error is relative to the integral's own value where that is positive, and else to its size.
  [[nodiscard]] trial try_fit(graph& g, const chebyshev_grid& grid, const std::vector<integral_value>& values,
                              const verdict& how) const {
    const node_id exponent = how.in_logarithms ? no_node : common_exponent(g, values);
    std::vector<node_id> heights;
    node_id most = g.constant(how.in_logarithms ? 0 : how.least_size);
    for (const integral_value& v : values) {
      heights.push_back(how.in_logarithms ? g.add(g.make(op::log, v.factor), v.exponent)
                                          : with_exponent(g, v, exponent).factor);
      most = g.make(op::max, most, g.make(op::abs, heights.back()));
    }
    const double share = how.in_logarithms ? rounding : std::max(rounding, tolerance_ * how.depth);
    const node_id unit = g.add(g.constant(how.in_logarithms ? tolerance_ : 0), g.multiply(g.constant(share), most));
    return {chebyshev_fit{g, grid, std::move(heights)}, exponent, unit};
  }

  verdict judge(graph& g, const chebyshev_grid& grid, const std::vector<integral_value>& values) {
    const auto number = [&](node_id id) { return g[id].number(); };
    verdict found;
    const node_id top = common_exponent(g, values);
    bool is_positive = true;
    interval heights{infinity, 0};
    for (const integral_value& v : values) {
      const integral_value scaled = with_exponent(g, v, top);
      found.is_finite = found.is_finite && v.fault == zero_node;
      is_positive = is_positive && number(v.factor) > 1e-3 * number(v.size);
      found.least_size = max(found.least_size, 1e-2 * number(scaled.size));
      heights = {min(heights.lo, number(scaled.factor)), max(heights.hi, number(scaled.factor))};
    }
    if (is_positive) found.depth = min(1.0, 10 * heights.lo / heights.hi);
    // An integral that falls to 0 at the end of a piece has no smooth logarithm, but may be smooth itself.
    for (const bool in_logarithms : {true, false}) {
      if (!found.is_finite || found.is_good || (in_logarithms && !is_positive)) continue;
      found.in_logarithms = in_logarithms;
      const trial t = try_fit(g, grid, values, found);
      found.is_good = number(t.fit.error()) <= number(t.unit) && holds_at_peaks(g, grid, t);
      for (std::size_t axis = 0; axis < grid.sides.size(); ++axis)
        if (number(t.fit.error_along(axis)) > number(t.fit.error_along(found.worst_axis))) found.worst_axis = axis;
    }
    return found;
  }

  bool holds_at_peaks(graph& g, const chebyshev_grid& grid, const trial& t) {
    for (const double x : peaks_) {
      if (!grid.sides.front().contains(x)) continue;
      const integral_value found = t.at(g, {g.constant(x)});
      const node_id miss = g.subtract(with_exponent(g, measure(g, {x}), found.exponent).factor, found.factor);
      if (!(std::abs(g[miss].number()) <= slack * g[t.unit].number())) return false;
    }
    return true;
  }

  /// From the cheapest on. Next to a cut or an end the integral may start like a root, which crowded nodes follow.
  [[nodiscard]] std::vector<chebyshev_grid> grids_for(const box& sides) const {
    const std::array<std::vector<std::size_t>, most_interpolated_conditions> orders{
        {{8, 16, 28}, {8, 14, 20}, {7, 11}}};
    std::vector<chebyshev_grid> grids;
    for (const std::size_t order : orders[sides.size() - 1]) grids.push_back({sides, order});
    if (sides.size() > 1 || has_moving_cuts_) return grids;
    const auto is_end = [&](double x) { return x == what_.ranges.front().hi || contains(cuts_.front(), x); };
    if (is_end(sides.front().lo)) grids.push_back({sides, grids.back().order, crowding::low});
    if (is_end(sides.front().hi)) grids.push_back({sides, grids.back().order, crowding::high});
    return grids;
  }

  std::optional<integral_value> on(const box& sides) {
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      const auto first = std::upper_bound(cuts_[axis].begin(), cuts_[axis].end(), sides[axis].lo);
      const auto last = std::lower_bound(first, cuts_[axis].end(), sides[axis].hi);
      if (first != last) return on_both(sides, axis, first[(last - first) / 2]);
    }
    verdict found;
    for (const chebyshev_grid& grid : grids_for(sides)) {
      if (integrals_ + grid.size() > most_integrals()) return std::nullopt;
      graph scratch;
      std::vector<integral_value> values;
      for (std::size_t j = 0; j < grid.size(); ++j) values.push_back(measure(scratch, grid.point(j)));
      found = judge(scratch, grid, values);
      if (!found.is_finite || ++trials_ > most_trials) return std::nullopt;
      const interval side = sides[found.worst_axis];
      const interval whole = what_.ranges[found.worst_axis];
      if (found.is_good || side.width() < narrowest * whole.width() + 1e3 * resolution_at(side.lo, whole))
        return piece_of(grid, scratch, std::move(values), found);
    }
    return on_both(sides, found.worst_axis, sides[found.worst_axis].middle());
  }

  std::optional<integral_value> on_both(box sides, std::size_t axis, double at) {
    graph& g = *g_;
    const interval whole = sides[axis];
    sides[axis] = {whole.lo, at};
    const std::optional<integral_value> below = on(sides);
    sides[axis] = {at, whole.hi};
    const std::optional<integral_value> above = below ? on(sides) : std::nullopt;
    if (!above) return std::nullopt;
    const node_id test = g.make(op::less, g.leaf(op::column, what_.conditions[axis]), g.constant(at));
    return either_of(g, test, *below, *above);
  }

  integral_value piece_of(const chebyshev_grid& grid, const graph& scratch, std::vector<integral_value> values,
                          const verdict& found) {
    graph& g = *g_;
    integrals_ += grid.size();
    node_id fault = zero_node;
    for (std::size_t j = 0; j < values.size(); ++j) {
      integral_value& v = values[j];
      v = what_.is_fixed
              ? integral_value{g.constant(scratch[v.factor].number()), g.constant(scratch[v.exponent].number())}
              : integral_at(constants(g, grid.point(j)), false);
      fault = first_fault(g, fault, v.fault);
    }
    const trial t = try_fit(g, grid, values, found);
    std::vector<node_id> columns;
    for (const std::size_t column : what_.conditions) columns.push_back(g.leaf(op::column, column));
    integral_value value = t.at(g, columns);
    const node_id stale = fault_beyond(g, t.fit.error(), g.multiply(g.constant(slack), t.unit));
    value.fault = first_fault(g, fault, found.is_good ? stale : zero_node);
    return value;
  }

  /// Each node of a moving polynomial is an integral in each call, and has a derivative in the event loop.
  [[nodiscard]] std::size_t most_integrals() const {
    return what_.is_fixed ? 50'000 : 700 * what_.conditions.size() * what_.conditions.size();
  }
  static constexpr std::size_t most_trials = 10'000;

  graph* g_;
  const axis_group* axes_;
  problem what_;
  double tolerance_;
  bool has_moving_cuts_; ///< so that a root may move, whose derivatives no polynomial follows
  measured_integral measure_;
  std::vector<std::vector<double>> cuts_; ///< along each condition
  std::vector<double> peaks_;
  std::size_t integrals_ = 0;
  std::size_t trials_ = 0;
};

} // namespace fusefit::detail
