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

  /// The share of the largest value that a polynomial need not be better than next to a zero.
  static constexpr double rounding = 3e-13;

  /// What the integrals at the nodes of a grid show.
  struct verdict {
    bool is_finite = true;
    bool is_good = false;
    bool is_positive = true;
    bool in_logarithms = true;
    std::vector<double> sizes{};       ///< that the error is measured by, where the values cancel
    std::vector<std::size_t> rising{}; ///< the nodes in the order of those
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
    const auto times = [&](double share, node_id x) { return g.multiply(g.constant(share), x); };
    const node_id exponent = how.in_logarithms ? no_node : common_exponent(g, values);
    const double largest_size = max(how.sizes[how.rising.back()], smallest);
    std::vector<node_id> heights;
    node_id most = g.constant(how.is_positive ? 0 : 1e-2 * largest_size);
    for (const integral_value& v : values) {
      heights.push_back(how.in_logarithms ? g.add(g.make(op::log, v.factor), v.exponent)
                                          : with_exponent(g, v, exponent).factor);
      most = g.make(op::max, most, g.make(op::abs, heights.back()));
    }
    node_id unit = g.add(g.constant(tolerance_), times(rounding, most));
    if (!how.in_logarithms) {
      const auto allowed_at = [&](std::size_t rank) {
        const std::size_t j = how.rising[rank];
        return times(tolerance_, how.is_positive ? heights[j] : times(how.sizes[j] / largest_size, most));
      };
      // The lowest nodes may lie next to a zero. The quartile does not, so a steep tail keeps its digits.
      unit = g.make(op::min, g.make(op::max, times(10, allowed_at(0)), times(rounding, most)),
                    allowed_at(values.size() / 4));
    }
    return {chebyshev_fit{g, grid, std::move(heights)}, exponent, unit};
  }

  verdict judge(graph& g, const chebyshev_grid& grid, const std::vector<integral_value>& values) {
    const auto number = [&](node_id id) { return g[id].number(); };
    verdict found{.rising = first_numbers(values.size())};
    const node_id top = common_exponent(g, values);
    for (const integral_value& v : values) {
      found.is_finite = found.is_finite && v.fault == zero_node;
      found.is_positive = found.is_positive && number(v.factor) > 1e-3 * number(v.size);
      found.sizes.push_back(number(with_exponent(g, v, top).size));
    }
    if (!found.is_finite) return found;
    std::ranges::sort(found.rising, {}, [&](std::size_t j) { return found.sizes[j]; });
    // An integral that falls to 0 at the end of a piece has no smooth logarithm, but may be smooth itself.
    for (const bool in_logarithms : {true, false}) {
      if (found.is_good || (in_logarithms && !found.is_positive)) continue;
      found.in_logarithms = in_logarithms;
      const trial t = try_fit(g, grid, values, found);
      found.is_good = number(t.fit.error()) <= number(t.unit) && holds_at_blind_spots(g, grid, t);
      for (std::size_t axis = 0; axis < grid.sides.size(); ++axis)
        if (number(t.fit.error_along(axis)) > number(t.fit.error_along(found.worst_axis))) found.worst_axis = axis;
    }
    return found;
  }

  [[nodiscard]] bool is_end(std::size_t axis, double x) const {
    return x == what_.ranges[axis].hi || contains(cuts_[axis], x);
  }

  /// Where the nodes could miss something: at peaks, and next to a cut or an end, where the integral may drop to 0.
  [[nodiscard]] std::vector<std::vector<double>> blind_spots(const box& sides) const {
    std::vector<std::vector<double>> spots;
    for (const double x : peaks_)
      if (sides.front().contains(x)) spots.push_back({x});
    std::vector<double> inside;
    for (const interval side : sides) inside.push_back(inside_of(side));
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      const auto [lo, hi] = sides[axis];
      const double step = 100 * finest_along(axis, lo);
      if (hi - lo < 1e4 * step) continue;
      if (is_end(axis, lo)) spots.emplace_back(inside)[axis] = lo + step;
      if (is_end(axis, hi)) spots.emplace_back(inside)[axis] = hi - step;
    }
    return spots;
  }

  bool holds_at_blind_spots(graph& g, const chebyshev_grid& grid, const trial& t) {
    return std::ranges::all_of(blind_spots(grid.sides), [&](const std::vector<double>& spot) {
      const integral_value found = t.at(g, constants(g, spot));
      const integral_value measured = measure(g, spot);
      const node_id miss = g.subtract(with_exponent(g, measured, found.exponent).factor, found.factor);
      return measured.fault != zero_node || std::abs(g[miss].number()) <= slack * g[t.unit].number();
    });
  }

  /// A piece this narrow lies on a root or a step, and is taken as it comes.
  [[nodiscard]] double finest_along(std::size_t axis, double x) const {
    return 1e-12 * what_.ranges[axis].width() + 1e3 * resolution_at(x, what_.ranges[axis]);
  }

  /// From the cheapest on. Next to a cut or an end the integral may start like a root, which crowded nodes follow.
  [[nodiscard]] std::vector<chebyshev_grid> grids_for(const box& sides) const {
    const std::array<std::vector<std::size_t>, most_interpolated_conditions> orders{
        {{8, 16, 28}, {8, 14, 20}, {7, 11}}};
    std::vector<chebyshev_grid> grids;
    for (const std::size_t order : orders[sides.size() - 1]) grids.push_back({sides, order});
    if (sides.size() > 1 || has_moving_cuts_) return grids;
    if (is_end(0, sides.front().lo)) grids.push_back({sides, grids.back().order, crowding::low});
    if (is_end(0, sides.front().hi)) grids.push_back({sides, grids.back().order, crowding::high});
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
      if (found.is_good || side.width() < finest_along(found.worst_axis, side.lo))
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
