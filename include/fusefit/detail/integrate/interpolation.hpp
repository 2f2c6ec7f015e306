// An integral that depends on conditions, as a piecewise polynomial in them.
//
// The pieces and their degrees are chosen for one set of inputs. The integrals at the nodes are done in each call,
// and so is the check that the polynomials are still good enough. Where the integral is positive its logarithm is
// interpolated, which keeps the relative error small however far it falls. Where it falls to 0 like a power, that
// power is taken out first.
#pragma once

#include <fusefit/detail/integrate/piece_fit.hpp>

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
  /// A power that changes by more than this may have lost its leading term.
  static constexpr double most_drift = 0.25;

  /// What the integrals at the nodes of a grid show.
  struct verdict {
    fit_method how;
    bool is_good = false;
    std::size_t worst_axis = 0;
    double power = 0;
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
    const auto leaves = [&](node_id id) {
      const node& n = (*g_)[id];
      if (n.code == op::column) return g.leaf(op::column, index_of(order, std::size_t{n.datum}));
      return n.code == op::input ? g.constant(what_.inputs[n.datum]) : no_node;
    };
    const auto integrand = [&](bool drops_markers) {
      copier at_inputs{*g_, g, leaves, drops_markers};
      const node_id factor = at_inputs(what_.factor);
      return g.multiply(factor, g.make(op::exp, at_inputs(what_.exponent)));
    };
    if (is_alone) peak_finder{g, integrand(true), ranges}.find({}, what_.ranges[i], peaks_);
    if (ranges.size() > most_quadrature_axes) ranges.resize(1);
    // The markers tell which switches only choose a shift, and so cut nothing.
    std::vector<integrand_switch> switches = integrand_switches(g, std::array{integrand(false)}, op::column);
    std::erase_if(switches, [&](const integrand_switch& s) { return s.axes.back() >= ranges.size(); });
    partition cuts{g, std::move(switches), ranges};
    cuts.set_inputs({});
    cuts_.emplace_back();
    for (const piece& part : cuts.pieces(0, {})) cuts_.back().push_back(part.range.lo);
  }

  verdict judge(graph& g, const chebyshev_grid& grid, const std::vector<integral_value>& values) {
    const auto number = [&](node_id id) { return g[id].number(); };
    verdict found{{grid, node_sizes{g, values}, tolerance_}};
    // An integral that falls to 0 at the end of a piece has no smooth logarithm, but may be smooth itself.
    for (const bool in_logarithms : {true, false}) {
      if (found.is_good || (in_logarithms ? !found.how.planned.is_positive : grid.zero.has_value())) continue;
      found.how.in_logarithms = in_logarithms;
      const piece_fit fit{g, found.how, values};
      const chebyshev_fit& polynomial = fit.polynomial();
      found.is_good = number(polynomial.error()) <= number(fit.allowed_error()) &&
                      holds_at_blind_spots(g, grid, fit) && (!grid.zero || stays_a_power(g, found.how));
      found.power = number(polynomial.power());
      for (std::size_t axis = 0; axis < grid.sides.size(); ++axis)
        if (number(polynomial.error_along(axis)) > number(polynomial.error_along(found.worst_axis)))
          found.worst_axis = axis;
    }
    return found;
  }

  static bool is_tolerable(const graph& g, node_id error, const piece_fit& fit) {
    return std::abs(g[error].number()) <= slack * g[fit.allowed_error()].number();
  }

  /// A term that is absent at these inputs may fall more slowly than the rest. The derivatives would then be wrong.
  bool stays_a_power(graph& g, const fit_method& how) {
    if (what_.is_fixed) return true;
    std::vector<double> inputs = what_.inputs;
    for (double step = 1e-6; double& input : inputs) input += (input == 0 ? 1 : input) * (step += 1e-6);
    inputs.emplace_back();
    std::vector<integral_value> values;
    for (std::size_t j = 0; j < how.grid.points(); ++j) {
      inputs.back() = how.grid.point(j).front();
      values.push_back(measure_(g, inputs));
    }
    const piece_fit nudged{g, how, values};
    return is_tolerable(g, nudged.polynomial().error(), nudged);
  }

  [[nodiscard]] bool is_end(std::size_t axis, double x) const {
    return x == what_.ranges[axis].hi || contains(cuts_[axis], x);
  }

  /// Where the nodes could miss something: at peaks, and next to a cut or an end, where the integral may drop to 0.
  [[nodiscard]] std::vector<std::vector<double>> blind_spots(const chebyshev_grid& grid) const {
    const box& sides = grid.sides;
    std::vector<std::vector<double>> spots;
    for (const double x : peaks_)
      if (sides.front().contains(x)) spots.push_back({x});
    std::vector<double> inside;
    for (const interval side : sides) inside.push_back(inside_of(side));
    for (std::size_t axis = 0; axis < sides.size(); ++axis) {
      const auto [lo, hi] = sides[axis];
      const double step = 100 * finest_along(axis, lo);
      if (hi - lo < 1e4 * step) continue;
      if (is_end(axis, lo) && grid.zero != lo) spots.emplace_back(inside)[axis] = lo + step;
      if (is_end(axis, hi) && grid.zero != hi) spots.emplace_back(inside)[axis] = hi - step;
    }
    return spots;
  }

  bool holds_at_blind_spots(graph& g, const chebyshev_grid& grid, const piece_fit& fit) {
    return std::ranges::all_of(blind_spots(grid), [&](const std::vector<double>& spot) {
      const integral_value found = fit.at(constants(g, spot));
      const integral_value measured = measure(g, spot);
      const node_id miss = g.subtract(with_exponent(g, measured, found.exponent).factor, found.factor);
      return measured.fault != zero_node || is_tolerable(g, miss, fit);
    });
  }

  /// A piece this narrow lies on a root or a step, and is taken as it comes.
  [[nodiscard]] double finest_along(std::size_t axis, double x) const {
    return 1e-12 * what_.ranges[axis].width() + 1e3 * resolution_at(x, what_.ranges[axis]);
  }

  /// The ends of a piece at which a positive integral falls to 0, and which no input can move.
  std::vector<double> zeros_of(const box& sides) {
    std::vector<double> zeros;
    if (sides.size() > 1 || has_moving_cuts_) return zeros;
    for (const double end : {sides.front().lo, sides.front().hi}) {
      if (!is_end(0, end)) continue;
      graph g;
      const auto near_end = [&](double share) {
        return measure(g, {std::lerp(end, sides.front().middle(), share)});
      };
      const integral_value outer = near_end(1e-5);
      const double inner = g[with_exponent(g, near_end(1e-6), outer.exponent).factor].number();
      if (inner > 0 && inner < 0.8 * g[outer.factor].number()) zeros.push_back(end);
    }
    return zeros;
  }

  /// From the cheapest on. Next to a cut or an end the integral may start like a root, which crowded nodes follow.
  /// Next to a zero, only a narrow piece may be anything but a power, since the values there would lose digits.
  [[nodiscard]] std::vector<chebyshev_grid> grids_for(const box& sides, const std::vector<double>& zeros) const {
    const std::array<std::vector<std::size_t>, most_interpolated_conditions> orders{
        {{8, 16, 28}, {8, 14, 20}, {7, 11}}};
    std::vector<chebyshev_grid> grids;
    for (const std::size_t order : orders.front())
      if (zeros.size() == 1) grids.push_back({sides, order, crowding::none, zeros.front()});
    if (!zeros.empty() && sides.front().width() > what_.ranges.front().width() / 64) return grids;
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
    std::size_t worst = 0;
    for (const chebyshev_grid& grid : grids_for(sides, zeros_of(sides))) {
      if (integrals_ + grid.points() > most_integrals() || ++trials_ > most_trials) return std::nullopt;
      graph scratch;
      std::vector<integral_value> values;
      for (std::size_t j = 0; j < grid.points(); ++j)
        if (values.emplace_back(measure(scratch, grid.point(j))).fault != zero_node) return std::nullopt;
      const verdict found = judge(scratch, grid, values);
      worst = found.worst_axis;
      if (found.is_good || (!grid.zero && sides[worst].width() < finest_along(worst, sides[worst].lo)))
        return piece_of(scratch, std::move(values), found);
    }
    return on_both(sides, worst, sides[worst].middle());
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

  integral_value piece_of(const graph& scratch, std::vector<integral_value> values, const verdict& found) {
    graph& g = *g_;
    const chebyshev_grid& grid = found.how.grid;
    integrals_ += grid.points();
    node_id fault = zero_node;
    for (std::size_t j = 0; j < values.size(); ++j) {
      integral_value& v = values[j];
      v = what_.is_fixed
              ? integral_value{g.constant(scratch[v.factor].number()), g.constant(scratch[v.exponent].number())}
              : integral_at(constants(g, grid.point(j)), false);
      fault = first_fault(g, fault, v.fault);
    }
    const piece_fit fit{g, found.how, values};
    std::vector<node_id> columns;
    for (const std::size_t column : what_.conditions) columns.push_back(g.leaf(op::column, column));
    integral_value value = fit.at(columns);
    const node_id drift = g.make(op::abs, g.subtract(fit.polynomial().power(), g.constant(found.power)));
    const node_id most_error = g.multiply(g.constant(slack), fit.allowed_error());
    const node_id stale = first_fault(g, fault_beyond(g, drift, g.constant(most_drift)),
                                      fault_beyond(g, fit.polynomial().error(), most_error));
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
