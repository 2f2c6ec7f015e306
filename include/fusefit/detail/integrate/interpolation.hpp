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
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t most_interpolated_conditions = 3;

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

  /// The polynomial of one piece, and its error in units of what is allowed.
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

  [[nodiscard]] integral_value integral_at(const std::vector<node_id>& conditions, bool exact_size) const {
    copier at = with_columns(*g_, [&](std::size_t column) {
      return contains(what_.conditions, column) ? conditions[index_of(what_.conditions, column)] : no_node;
    });
    const node_id factor = at(what_.factor);
    return axes_->integral(*g_, factor, at(what_.exponent), exact_size);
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

  /// Relative to the integral's own value where that is positive, and else to its size.
  [[nodiscard]] trial try_fit(graph& g, const chebyshev_grid& grid, const std::vector<integral_value>& values,
                              bool in_logarithms, double least_size) const {
    const node_id exponent = in_logarithms ? no_node : common_exponent(g, values);
    std::vector<node_id> heights;
    node_id most = g.constant(least_size);
    for (const integral_value& v : values) {
      heights.push_back(in_logarithms ? g.add(g.make(op::log, v.factor), v.exponent)
                                      : with_exponent(g, v, exponent).factor);
      most = g.make(op::max, most, g.make(op::abs, heights.back()));
    }
    // A large logarithm has a rounding error of its own.
    const node_id unit = in_logarithms ? g.add(g.constant(tolerance_), g.multiply(g.constant(1e-13), most))
                                       : g.multiply(g.constant(tolerance_), most);
    return {chebyshev_fit{g, grid, std::move(heights)}, exponent, unit};
  }

  /// What the integrals at the nodes of a grid show.
  struct verdict {
    bool is_finite = true;
    bool is_good = false;
    bool in_logarithms = true;
    double least_size = 0;
    std::size_t worst_axis = 0;
  };

  verdict judge(graph& g, const chebyshev_grid& grid, const std::vector<integral_value>& values) {
    const auto number = [&](node_id id) { return g[id].number(); };
    verdict found;
    const node_id top = common_exponent(g, values);
    for (const integral_value& v : values) {
      found.is_finite = found.is_finite && v.fault == zero_node;
      found.in_logarithms = found.in_logarithms && number(v.factor) > 1e-3 * number(v.size);
      found.least_size = max(found.least_size, 1e-2 * number(with_exponent(g, v, top).size));
    }
    // An integral that falls to 0 at the end of a piece has no smooth logarithm, but may be smooth itself.
    for (const bool in_logarithms : {true, false}) {
      if (!found.is_finite || found.is_good || (in_logarithms && !found.in_logarithms)) continue;
      const trial t = try_fit(g, grid, values, in_logarithms, found.least_size);
      found.is_good = number(t.fit.error()) <= number(t.unit) && holds_at_peaks(g, grid, t);
      found.in_logarithms = in_logarithms;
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

  [[nodiscard]] std::vector<std::size_t> orders() const {
    const std::array<std::vector<std::size_t>, most_interpolated_conditions> all{
        {{8, 16, 28}, {8, 14, 20}, {7, 11}}};
    return all[what_.conditions.size() - 1];
  }

  std::optional<integral_value> on(const box& sides) {
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      const auto first = std::upper_bound(cuts_[axis].begin(), cuts_[axis].end(), sides[axis].lo);
      const auto last = std::lower_bound(first, cuts_[axis].end(), sides[axis].hi);
      if (first != last) return on_both(sides, axis, first[(last - first) / 2]);
    }
    verdict found;
    for (const std::size_t order : orders()) {
      const chebyshev_grid grid{sides, order};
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
    const auto either = [&](node_id integral_value::* part) {
      return g.make(op::select, test, (*below).*part, (*above).*part);
    };
    return integral_value{either(&integral_value::factor), either(&integral_value::exponent),
                          either(&integral_value::size), first_fault(g, below->fault, above->fault)};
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
    const trial t = try_fit(g, grid, values, found.in_logarithms, found.least_size);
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
  measured_integral measure_;
  std::vector<std::vector<double>> cuts_; ///< along each condition
  std::vector<double> peaks_;
  std::size_t integrals_ = 0;
  std::size_t trials_ = 0;
};

} // namespace fusefit::detail
