// Integrates single functions for the plan of an integral: by quadrature, by interpolation, or over a sample.
#pragma once

#include <fusefit/detail/integrate/interpolation.hpp>
#include <fusefit/detail/integrate/separation.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// In a graph whose first columns are the region's axes, and whose others are its conditions.
struct integral_problem {
  node_id factor = one_node;
  node_id exponent = zero_node;
  const region* over = nullptr;
  std::shared_ptr<const region> sample{};        ///< the same for all integrals over one sample, if this is one
  std::vector<std::string> conditions{};         ///< the names of the columns that follow the axes
  box ranges{};                                  ///< of those
  std::vector<windows> states{};                 ///< of those; empty unless it is a category
  std::size_t inputs = 0;                        ///< of the graph
  std::function<std::vector<double>()> values{}; ///< of the inputs, to plan for
  bool is_checked = false; ///< whether calls at other values find out if the plan still suits them

  [[nodiscard]] std::size_t axes() const { return over->axes.size(); }

  [[nodiscard]] copier at_middle_of_conditions(graph& g) const {
    return with_columns(
        g, [this, &g](std::size_t c) { return c < axes() ? no_node : g.constant(ranges[c - axes()].middle()); });
  }

  [[noreturn]] void refuse_axes(const std::vector<std::size_t>& columns) const {
    throw model_error(concat(
        over->subject, ": cannot integrate over ",
        join(columns, ", ", [&](std::size_t c) { return concat('\'', over->names[c], '\''); }),
        " together: quadrature takes at most ", most_quadrature_axes,
        " observables that the formula does not separate, so use ff::normalised_on with a Monte Carlo sample"));
  }
};

inline std::vector<std::size_t> columns_in(variable_set set) {
  std::vector<std::size_t> columns;
  for (; set != 0; set &= set - 1) columns.push_back(static_cast<std::size_t>(std::countr_zero(set)));
  return columns;
}

/// `factor * exp(exponent)`, to be integrated over some of the axes.
struct function_of_axes {
  variable_set axes = 0;
  node_id factor = one_node;
  node_id exponent = zero_node;
};

class function_integrator {
public:
  using function = function_of_axes;

  /// The first three must outlive it.
  function_integrator(graph& g, const integral_problem& what, separation& parts, double tolerance)
      : g_(&g), what_(&what), parts_(&parts), tolerance_(tolerance) {}

  variable_set variables_of(const function& f) {
    return f.axes | parts_->variables_of(f.factor) | parts_->variables_of(f.exponent);
  }
  bool has_input(const function& f) { return parts_->has_input(f.factor) || parts_->has_input(f.exponent); }

  /// Each function is integrated only once, however often it is asked for.
  integral_value operator()(const function& f) {
    const auto [place, is_new] = known_.try_emplace({f.factor, f.exponent});
    if (is_new) place->second = integrate(f);
    return place->second;
  }

  /// Those that have no inputs, conditions or exponent are best done beforehand, on shared points.
  void prepare(const std::vector<function>& functions) {
    std::map<variable_set, std::vector<node_id>> by_axes;
    for (const function& f : functions)
      if (!has_input(f) && variables_of(f) == f.axes && f.exponent == zero_node &&
          known_.try_emplace({f.factor, zero_node}).second)
        by_axes[f.axes].push_back(f.factor);
    for (const auto& [axes, factors] : by_axes) {
      const std::vector<integral_value> values = fixed_integrals(*g_, what_->inputs, group_of(axes), factors);
      for (std::size_t k = 0; k < factors.size(); ++k) known_[{factors[k], zero_node}] = values[k];
      counts_.fixed += factors.size();
    }
  }

  integral_value mean_of(node_id f, const std::shared_ptr<const region>& over) {
    graph& g = *g_;
    if (const std::vector<std::size_t> conditions = columns_in(parts_->variables_of(f) >> 1U); !conditions.empty())
      throw model_error(
          concat(what_->over->subject, " is normalised on a sample, so its formula can be conditional on '",
                 what_->conditions[conditions.front()], "' only through the coefficients of its terms"));
    ++(parts_->has_input(f) ? counts_.moving : counts_.fixed);
    const sample_points& sample = *over->sample;
    const node_id summand = with_columns(g, [&](std::size_t axis) {
      return g.leaf(op::dummy, index_of(sample.names, what_->over->names[axis]));
    })(f);
    const node_id sum = integral_of(g, summand, g.make(op::survey, {.over = over}, zero_node));
    const node_id mean = g.multiply(g.constant(1 / sample.total_weight), sum);
    return {mean, zero_node, g.make(op::abs, mean)};
  }

  /// Such as "30 functions integrated once by quadrature".
  [[nodiscard]] std::string describe() const {
    std::vector<std::string> ways;
    const auto count = [&](std::size_t n, const char* what, const std::string& how) {
      if (n != 0) ways.push_back(concat(n, ' ', what, n == 1 ? " " : "s ", how));
    };
    const std::string rule =
        counts_.widest > 1 ? concat("by nested quadrature in ", counts_.widest, " observables") : "by quadrature";
    count(counts_.fixed, "function", what_->sample ? "summed once" : concat("integrated once ", rule));
    count(counts_.moving, "function",
          what_->sample ? "summed in each call" : concat("integrated in each call ", rule));
    if (counts_.nodes != 0)
      ways.push_back(
          concat("interpolated in ", join(counts_.conditions, " and "), " on ", counts_.nodes, " nodes"));
    return join(ways, ", ");
  }

private:
  struct tally {
    std::size_t fixed = 0;
    std::size_t moving = 0;
    std::size_t nodes = 0;
    std::size_t widest = 0; ///< the most axes of one function
    std::vector<std::string> conditions{};
  };

  axis_group group_of(variable_set axes) {
    std::vector<std::size_t> columns = columns_in(axes);
    if (columns.size() > most_quadrature_axes) what_->refuse_axes(columns);
    // A table is cheapest along the outermost axis, where its bins are not met again on each line.
    std::vector<std::size_t> edges(what_->axes());
    for (const node_id id :
         columns.size() > 1 ? switches_of(*g_, std::array{what_->factor, what_->exponent}) : std::vector<node_id>{})
      for (const std::size_t axis : columns)
        if ((*g_)[id].code == op::bin && parts_->variables_of(id) == variable_set{1} << axis)
          edges[axis] += g_->table(id).size();
    std::ranges::sort(
        columns, [&](std::size_t a, std::size_t b) { return edges[a] != edges[b] ? edges[a] > edges[b] : a < b; });
    counts_.widest = std::max(counts_.widest, columns.size());
    return {*what_->over, std::move(columns), tolerance_};
  }

  function replaced(const function& in, node_id old, node_id by) {
    graph& g = *g_;
    copier copy{g, g, [&](node_id id) { return id == old ? by : (g[id].varies() ? no_node : id); }};
    const node_id factor = copy(in.factor);
    return {in.axes, factor, copy(in.exponent)};
  }

  /// Each state of a category gets an integral of its own.
  integral_value integrate(const function& f) {
    graph& g = *g_;
    for (const std::size_t column : leaves_under(g, std::array{f.factor, f.exponent}, op::column)) {
      if (column < what_->axes() || what_->states[column - what_->axes()].empty()) continue;
      const node_id category = g.leaf(op::column, column);
      std::optional<integral_value> value;
      for (const interval state : what_->states[column - what_->axes()]) {
        const integral_value own = integrate(replaced(f, category, g.constant(state.lo)));
        value = value ? either_of(g, g.make(op::less, category, g.constant(state.lo)), *value, own) : own;
      }
      return value.value_or(integral_value{});
    }
    return integrate_with_ties(f);
  }

  /// Events for which the two sides of an exact test are equal get an integral of their own.
  integral_value integrate_with_ties(const function& f) {
    constexpr std::size_t most_tests = 1000;
    graph& g = *g_;
    const std::vector<node_id> tests = what_->conditions.empty()
                                           ? std::vector<node_id>{}
                                           : exact_tests(g, std::array{f.factor, f.exponent}, what_->axes());
    if ((exact_tests_ += tests.size()) > most_tests)
      throw model_error(
          concat(what_->over->subject, ": its integral depends on too many comparisons of its conditions"));
    function rest = f;
    for (const node_id test : std::views::reverse(tests))
      if (g[test].code == op::equal) rest = replaced(rest, test, zero_node);
    integral_value value = interpolate(rest);
    for (const node_id test : tests) {
      const std::size_t first = g[g[test].operands[0]].varies() ? 0 : 1;
      const node_id a = g[test].operands[first];
      const node_id b = g[test].operands[1 - first];
      const bool is_one_value = g[a].code == op::column && !g[b].varies();
      const node_id is_tie = g.make(op::equal, a, b);
      integral_value tie = integrate_with_ties(
          is_one_value ? replaced(f, a, b) : replaced(f, test, g[test].code == op::less ? zero_node : one_node));
      // No event need have that value, so only such events are refused if the integral does not exist there.
      tie.factor = g.make(op::select, tie.fault, g.constant(not_a_number), tie.factor);
      tie.fault =
          g.make(op::select, g.make(op::equal, tie.fault, g.constant(needs_new_plan)), tie.fault, zero_node);
      value = either_of(g, is_tie, tie, value);
    }
    return value;
  }

  /// Oblique ones, if a boundary that can move lies along the straight ones.
  void choose_lines(axis_group& axes, const function& f) {
    constexpr double steepest_in_plan = 3e-4;
    constexpr double steepest_in_call = 1e-4;
    graph& g = *g_;
    copier in_middle = what_->at_middle_of_conditions(g);
    const std::array roots{in_middle(f.factor), in_middle(f.exponent)};
    if (std::ranges::none_of(integrand_switches(g, roots, op::column),
                             [](const integrand_switch& s) { return s.moves && s.is_curved(); }))
      return;
    axes.watch(steepest_in_plan, false);
    const double fault =
        scalar_program{g, {axes.integral(g, roots[0], roots[1]).fault}}.run(what_->values()).front();
    axes.watch(what_->is_checked ? steepest_in_call : 0, fault == needs_new_plan);
  }

  /// A function without conditions needs just one quadrature.
  integral_value interpolate(const function& f) {
    axis_group axes = group_of(f.axes);
    const bool moves = has_input(f);
    if (moves && axes.columns().size() > 1) choose_lines(axes, f);
    ++(moves ? counts_.moving : counts_.fixed);
    interpolation::problem conditional{f.factor, f.exponent};
    for (const std::size_t column : leaves_under(*g_, std::array{f.factor, f.exponent}, op::column)) {
      if (column < what_->axes()) continue;
      conditional.conditions.push_back(column);
      conditional.ranges.push_back(what_->ranges[column - what_->axes()]);
      enrol(counts_.conditions, what_->conditions[column - what_->axes()]);
    }
    if (conditional.conditions.empty()) {
      const integral_value value = axes.integral(*g_, f.factor, f.exponent, !moves);
      return moves ? value : measured_integral{*g_, value}(*g_, {});
    }
    if (conditional.conditions.size() > most_interpolated_conditions)
      throw model_error(concat(what_->over->subject, ": its integral can be interpolated in at most ",
                               most_interpolated_conditions, " conditions, but depends on ",
                               join(counts_.conditions, ", ")));
    conditional.inputs = what_->values();
    conditional.is_fixed = !moves;
    interpolation pieces{*g_, axes, std::move(conditional)};
    const integral_value value = pieces.run();
    counts_.nodes += pieces.integrals();
    return value;
  }

  graph* g_;
  const integral_problem* what_;
  separation* parts_;
  double tolerance_;
  std::map<std::pair<node_id, node_id>, integral_value> known_; ///< by factor and exponent
  tally counts_;
  std::size_t exact_tests_ = 0;
};

} // namespace fusefit::detail
