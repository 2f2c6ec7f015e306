// Picks the way to do one integral.
//
// It tries to separate the integrand. Functions that have no inputs are then integrated now, and those on different
// axes apart. What is left is summed over a sample or left to quadrature, and interpolated if it has conditions.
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
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t most_separate_axes = 32;

struct integral_problem {
  node_id factor = one_node;
  node_id exponent = zero_node;
  const region* over = nullptr;
  std::shared_ptr<const region> sample{};        ///< the same for all integrals over one sample, if this is one
  std::vector<std::string> conditions{};         ///< the names of the columns that follow the axes
  box ranges{};                                  ///< of those
  std::size_t inputs = 0;                        ///< of the graph
  std::function<std::vector<double>()> values{}; ///< of the inputs, to plan for
  bool is_checked = false;                       ///< whether calls at other values look out for cancellation
};

class integral_plan {
public:
  /// The graph's first columns are the region's axes, and the others its conditions.
  integral_plan(graph& g, integral_problem what) : g_(&g), what_(std::move(what)), axes_(what_.over->axes.size()) {
    const bool is_plain = axes_ == 1 && what_.conditions.empty() && !what_.sample;
    if (!what_.sample && axes_ > most_separate_axes) refuse_axes(first_numbers(axes_));
    parts_.emplace(g, integrand(), axes_, what_.sample != nullptr);
    if (!is_plain || (what_.inputs != 0 && !parts_->has_inner_input()))
      for (const bool by_variables : {true, false})
        if (try_separated(by_variables)) return;
    counts_ = {};
    value_ = what_.sample ? mean_of(integrand(), what_.sample)
                          : integrate({parts_->axes(), what_.factor, what_.exponent}, what_.over->tolerance);
  }

  [[nodiscard]] const integral_value& value() const { return value_; }

  /// Such as "9 terms, with 30 functions integrated once".
  [[nodiscard]] std::string describe() const {
    std::vector<std::string> ways;
    const auto count = [&](std::size_t n, const char* what, const std::string& how) {
      if (n != 0) ways.push_back(concat(n, ' ', what, n == 1 ? " " : "s ", how));
    };
    const std::string rule =
        counts_.widest > 1 ? concat("by nested quadrature in ", counts_.widest, " observables") : "by quadrature";
    count(counts_.fixed, "function", what_.sample ? "summed once" : concat("integrated once ", rule));
    count(counts_.moving, "function",
          what_.sample ? "summed in each call" : concat("integrated in each call ", rule));
    if (counts_.nodes != 0)
      ways.push_back(
          concat("interpolated in ", join(counts_.conditions, " and "), " on ", counts_.nodes, " nodes"));
    return concat(what_.sample ? concat("Monte Carlo on ", what_.sample->sample->size, " events: ") : "",
                  counts_.terms > 1 ? concat("separated into ", counts_.terms, " terms, ") : "", join(ways, ", "));
  }

private:
  /// Terms may cancel to this share of their sizes when the plan is made, and to this in a call.
  static constexpr double least_left_in_plan = 1e-3;
  static constexpr double least_left_in_call = 1e-5;

  /// The atoms of a term that share axes.
  struct function {
    variable_set axes = 0;
    node_id factor = one_node;
    node_id exponent = zero_node;
  };

  struct term {
    integral_value
        outside; ///< the coefficient, the lengths of the axes that it lacks, and all that is integrated once
    std::vector<function> functions;
  };

  struct tally {
    std::size_t terms = 0;
    std::size_t fixed = 0;
    std::size_t moving = 0;
    std::size_t nodes = 0;
    std::size_t widest = 0; ///< the most axes of one function
    std::vector<std::string> conditions{};
  };

  /// Without the shifts that keep sums of exponentials in range, unless one is under a division or a logarithm.
  node_id integrand() {
    graph& g = *g_;
    const node_id whole = g.multiply(what_.factor, g.make(op::exp, what_.exponent));
    if (!hidden_sums(g, std::array{whole}).empty()) return whole;
    return copier{g, g, [&](node_id id) { return g[id].code == op::shift ? zero_node : no_node; }}(whole);
  }

  variable_set variables_of(const function& f) {
    return f.axes | parts_->variables_of(f.factor) | parts_->variables_of(f.exponent);
  }
  bool has_input(const function& f) { return parts_->has_input(f.factor) || parts_->has_input(f.exponent); }
  bool is_fixed(const function& f) { return !has_input(f) && variables_of(f) == f.axes; }

  static std::vector<std::size_t> columns_in(variable_set set) {
    std::vector<std::size_t> columns;
    for (; set != 0; set &= set - 1) columns.push_back(static_cast<std::size_t>(std::countr_zero(set)));
    return columns;
  }

  [[noreturn]] void refuse_axes(const std::vector<std::size_t>& columns) const {
    throw model_error(concat(
        what_.over->subject, ": cannot integrate over ",
        join(columns, ", ", [&](std::size_t c) { return concat('\'', what_.over->names[c], '\''); }),
        " together: quadrature takes at most ", most_quadrature_axes,
        " observables that the formula does not separate, so use ff::normalised_on with a Monte Carlo sample"));
  }

  bool try_separated(bool by_variables) {
    const variable_set all = parts_->axes() | parts_->variables_of(integrand());
    if (by_variables && std::popcount(all) == 1) return false;
    const std::optional<separated_sum> sum = (*parts_)(by_variables);
    if (!sum) return false;
    std::vector<term> terms;
    bool gains = by_variables || what_.sample;
    for (const auto& [atoms, coefficient] : *sum) {
      if (coefficient == zero_node) continue;
      bool all_fixed = true;
      for (const function& f : terms.emplace_back(term_of(atoms, coefficient)).functions) {
        if (by_variables && variables_of(f) == all) return false;
        all_fixed = all_fixed && !has_input(f);
      }
      gains = gains || (all_fixed && what_.inputs != 0);
    }
    if (!gains) return false;
    counts_ = {.terms = terms.size()};
    value_ = what_.sample ? sum_over_sample(terms, what_.sample) : sum_by_quadrature(terms);
    return terms.size() <= 1 || is_sound(terms);
  }

  /// Whether each term has an integral, and they do not cancel too much. A sample's first events tell that.
  bool is_sound(const std::vector<term>& terms) {
    graph& g = *g_;
    const auto cancellation = [&](const integral_value& v, double least_left) {
      copier in_middle =
          with_columns(g, [&](std::size_t c) { return g.constant(what_.ranges[c - axes_].middle()); });
      const node_id size = in_middle(v.size);
      return first_fault(
          g, v.fault,
          fault_beyond(g, g.multiply(g.constant(least_left), size), g.make(op::abs, in_middle(v.factor))));
    };
    const bool has_other_way = what_.sample || axes_ <= most_quadrature_axes;
    const tally counted = counts_;
    const integral_value tried = what_.sample ? sum_over_sample(terms, first_events()) : value_;
    counts_ = counted;
    if (has_other_way &&
        scalar_program{g, {cancellation(tried, least_left_in_plan)}}.run(what_.values()).front() != 0)
      return false;
    if (what_.is_checked) value_.fault = cancellation(value_, least_left_in_call);
    return true;
  }

  [[nodiscard]] std::shared_ptr<const region> first_events() const {
    sample_points few = *what_.sample->sample;
    few.size = std::min<std::size_t>(few.size, 1024);
    return std::make_shared<const region>(
        region{.axes = {}, .sample = std::make_shared<const sample_points>(std::move(few))});
  }

  /// Atoms without inputs are multiplied first, so that their product can be kept as one column.
  term term_of(std::vector<node_id> atoms, node_id coefficient) {
    graph& g = *g_;
    std::stable_partition(atoms.begin(), atoms.end(), [&](node_id atom) { return !parts_->has_input(atom); });
    term made{{coefficient, zero_node, g.make(op::abs, coefficient)}, {}};
    variable_set covered = 0;
    for (const node_id atom : atoms) {
      function joined{parts_->variables_of(atom) & parts_->axes(), atom};
      if (g[atom].code == op::exp && !what_.sample) joined = {joined.axes, one_node, g[atom].operands[0]};
      covered |= joined.axes;
      if (joined.axes == 0) {
        made.outside = product_of(g, made.outside, {joined.factor, joined.exponent, joined.factor});
        continue;
      }
      for (const function& f : std::exchange(made.functions, {})) {
        if ((f.axes & joined.axes) == 0)
          made.functions.push_back(f);
        else
          joined = {f.axes | joined.axes, g.multiply(f.factor, joined.factor), g.add(f.exponent, joined.exponent)};
      }
      made.functions.push_back(joined);
    }
    for (const std::size_t axis : columns_in(what_.sample ? 0 : parts_->axes() & ~covered)) {
      double length = 0;
      for (const interval window : what_.over->axes[axis]) length += window.width();
      made.outside = product_of(g, made.outside, {g.constant(length), zero_node, g.constant(length)});
    }
    return made;
  }

  integral_value mean_of(node_id f, const std::shared_ptr<const region>& over) {
    graph& g = *g_;
    if (const std::vector<std::size_t> conditions = columns_in(parts_->variables_of(f) >> 1U); !conditions.empty())
      throw model_error(
          concat(what_.over->subject, " is normalised on a sample, so its formula can be conditional on '",
                 what_.conditions[conditions.front()], "' only through the coefficients of its terms"));
    ++(parts_->has_input(f) ? counts_.moving : counts_.fixed);
    const sample_points& sample = *over->sample;
    const node_id summand = with_columns(
        g, [&](std::size_t axis) { return g.leaf(op::dummy, index_of(sample.names, what_.over->names[axis])); })(f);
    const node_id sum = integral_of(g, summand, g.make(op::survey, {.over = over}, zero_node));
    const node_id mean = g.multiply(g.constant(1 / sample.total_weight), sum);
    return {mean, zero_node, g.make(op::abs, mean)};
  }

  integral_value sum_over_sample(const std::vector<term>& terms, const std::shared_ptr<const region>& over) {
    std::vector<integral_value> values;
    for (const auto& [outside, functions] : terms)
      values.push_back(functions.empty() ? outside
                                         : product_of(*g_, outside, mean_of(functions.front().factor, over)));
    return sum_of(*g_, values);
  }

  /// An error in a term counts for more where the terms cancel.
  [[nodiscard]] double tolerance_of_terms() const {
    return std::max(std::min(what_.over->tolerance, default_tolerance), what_.over->tolerance / 100);
  }

  axis_group group_of(variable_set axes, double tolerance) {
    std::vector<std::size_t> columns = columns_in(axes);
    if (columns.size() > most_quadrature_axes) refuse_axes(columns);
    // A table is cheapest along the outermost axis, where its bins are not met again on each line.
    std::vector<std::size_t> edges(axes_);
    for (const node_id id :
         columns.size() > 1 ? switches_of(*g_, std::array{what_.factor, what_.exponent}) : std::vector<node_id>{})
      for (const std::size_t axis : columns)
        if ((*g_)[id].code == op::bin && parts_->variables_of(id) == variable_set{1} << axis)
          edges[axis] += g_->table(id).size();
    std::ranges::sort(
        columns, [&](std::size_t a, std::size_t b) { return edges[a] != edges[b] ? edges[a] > edges[b] : a < b; });
    counts_.widest = std::max(counts_.widest, columns.size());
    return {*what_.over, std::move(columns), tolerance};
  }

  integral_value sum_by_quadrature(std::vector<term> terms) {
    graph& g = *g_;
    known_.clear();
    integrate_fixed_together(terms);
    // Terms that have one function left, on the same axes, are integrated as one.
    std::map<std::array<std::uint64_t, 4>, term> lumps;
    std::vector<integral_value> values;
    for (term& t : terms) {
      for (const function& f : std::exchange(t.functions, {})) {
        if (has_input(f))
          t.functions.push_back(f);
        else
          t.outside = product_of(g, t.outside, integrate_once(f));
      }
      if (t.functions.size() != 1 || t.outside.fault != zero_node) continue;
      const auto [scale, shape] = g.split(t.outside.factor);
      const function f = t.functions.front();
      const term empty{{shape, t.outside.exponent, g.make(op::abs, shape)}, {{f.axes, zero_node, f.exponent}}};
      node_id& sum = lumps.try_emplace({f.axes, f.exponent, shape, t.outside.exponent}, empty)
                         .first->second.functions.front()
                         .factor;
      sum = g.add(sum, g.multiply(scale, f.factor));
      t = {{zero_node, zero_node, zero_node}, {}};
    }
    for (const auto& [key, lump] : lumps) terms.push_back(lump);
    for (auto [value, functions] : terms) {
      for (const function& f : functions) value = product_of(g, value, integrate_once(f));
      if (value.size != zero_node || value.fault != zero_node) values.push_back(value);
    }
    return sum_of(g, values);
  }

  void integrate_fixed_together(const std::vector<term>& terms) {
    std::map<variable_set, std::vector<node_id>> by_axes;
    for (const term& t : terms)
      for (const function& f : t.functions)
        if (is_fixed(f) && f.exponent == zero_node && known_.try_emplace({f.factor, zero_node}).second)
          by_axes[f.axes].push_back(f.factor);
    for (const auto& [axes, factors] : by_axes) {
      const std::vector<integral_value> values =
          fixed_integrals(*g_, what_.inputs, group_of(axes, tolerance_of_terms()), factors);
      for (std::size_t k = 0; k < factors.size(); ++k) known_[{factors[k], zero_node}] = values[k];
      counts_.fixed += factors.size();
    }
  }

  integral_value integrate_once(const function& f) {
    const auto [place, is_new] = known_.try_emplace({f.factor, f.exponent});
    if (is_new) place->second = integrate(f, tolerance_of_terms());
    return place->second;
  }

  integral_value integrate(const function& f, double tolerance) {
    const axis_group axes = group_of(f.axes, tolerance);
    const bool moves = has_input(f);
    ++(moves ? counts_.moving : counts_.fixed);
    interpolation::problem conditional{f.factor, f.exponent};
    for (const std::size_t column : leaves_under(*g_, std::array{f.factor, f.exponent}, op::column)) {
      if (column < axes_) continue;
      conditional.conditions.push_back(column);
      conditional.ranges.push_back(what_.ranges[column - axes_]);
      enrol(counts_.conditions, what_.conditions[column - axes_]);
    }
    if (conditional.conditions.empty()) {
      const integral_value value = axes.integral(*g_, f.factor, f.exponent, !moves);
      return moves ? value : measured_integral{*g_, value}(*g_, {});
    }
    if (conditional.conditions.size() > most_interpolated_conditions)
      throw model_error(concat(what_.over->subject, ": its integral can be interpolated in at most ",
                               most_interpolated_conditions, " conditions, but depends on ",
                               join(counts_.conditions, ", ")));
    conditional.inputs = what_.values();
    conditional.is_fixed = !moves;
    interpolation pieces{*g_, axes, std::move(conditional)};
    const integral_value value = pieces.run();
    counts_.nodes += pieces.integrals();
    return value;
  }

  graph* g_;
  integral_problem what_;
  std::size_t axes_;
  std::optional<separation> parts_;
  std::map<std::pair<node_id, node_id>, integral_value> known_; ///< by factor and exponent
  tally counts_;
  integral_value value_;
};

} // namespace fusefit::detail
