// Picks the way to do one integral.
//
// It tries to separate the integrand. Functions that have no inputs are then integrated now, and those on different
// axes apart. What is left is summed over a sample or left to quadrature, and interpolated if it has conditions.
#pragma once

#include <fusefit/detail/integrate/function_integrator.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t most_separate_axes = 32;

class integral_plan {
public:
  integral_plan(graph& g, integral_problem what)
      : g_(&g), what_(checked(std::move(what))), integrand_(without_shifts()),
        parts_(g, integrand_, what_.axes(), what_.sample != nullptr) {
    const bool is_plain = what_.axes() == 1 && what_.conditions.empty() && !what_.sample;
    if (!is_plain || (what_.inputs != 0 && !parts_.has_inner_input()))
      for (const bool by_variables : {true, false})
        if (try_separated(by_variables)) return;
    function_integrator integrate{g, what_, parts_, what_.over->tolerance};
    value_ = what_.sample ? integrate.mean_of(integrand_, what_.sample)
                          : integrate({parts_.axes(), what_.factor, what_.exponent});
    way_ = integrate.describe();
  }

  [[nodiscard]] const integral_value& value() const { return value_; }

  /// Such as "separated into 9 terms, 30 functions integrated once by quadrature".
  [[nodiscard]] std::string describe() const {
    return what_.sample ? concat("Monte Carlo on ", what_.sample->sample->size, " events: ", way_) : way_;
  }

private:
  /// Terms may cancel to this share of their sizes when the plan is made, and to this in a call.
  static constexpr double least_left_in_plan = 1e-3;
  static constexpr double least_left_in_call = 1e-5;

  using function = function_of_axes;

  struct term {
    integral_value outside;          ///< the coefficient, and the lengths of the axes that the term lacks
    std::vector<function> functions; ///< each is the product of the atoms that share some axes
  };

  static integral_problem checked(integral_problem what) {
    if (!what.sample && what.axes() > most_separate_axes) what.refuse_axes(first_numbers(what.axes()));
    return what;
  }

  /// Shifts keep sums of exponentials in range. Those under a division or a logarithm have to stay.
  node_id without_shifts() {
    graph& g = *g_;
    const node_id whole = g.multiply(what_.factor, g.make(op::exp, what_.exponent));
    if (!hidden_sums(g, std::array{whole}).empty()) return whole;
    return copier{g, g, [&](node_id id) { return g[id].code == op::shift ? zero_node : no_node; }}(whole);
  }

  bool try_separated(bool by_variables) {
    const variable_set all = parts_.axes() | parts_.variables_of(integrand_);
    if (by_variables && std::popcount(all) == 1) return false;
    const std::optional<separated_sum> sum = parts_(by_variables);
    if (!sum) return false;
    // An error in a term counts for more where the terms cancel.
    const double tolerance =
        std::max(std::min(what_.over->tolerance, default_tolerance), what_.over->tolerance / 100);
    function_integrator integrate{*g_, what_, parts_, tolerance};
    std::vector<term> terms;
    bool gains = by_variables || what_.sample;
    for (const auto& [atoms, coefficient] : *sum) {
      if (coefficient == zero_node) continue;
      bool all_fixed = true;
      for (const function& f : terms.emplace_back(term_of(atoms, coefficient)).functions) {
        if (by_variables && integrate.variables_of(f) == all) return false;
        all_fixed = all_fixed && !integrate.has_input(f);
      }
      gains = gains || (all_fixed && what_.inputs != 0);
    }
    if (!gains) return false;
    value_ = what_.sample ? sum_over_sample(terms, integrate, what_.sample) : sum_by_quadrature(terms, integrate);
    way_ =
        concat(terms.size() > 1 ? concat("separated into ", terms.size(), " terms, ") : "", integrate.describe());
    if (terms.size() <= 1) return true;

    // Each term must have an integral, and they must not cancel too much. A sample's first events tell that.
    const integral_value tried = what_.sample ? sum_over_sample(terms, integrate, first_events()) : value_;
    const bool has_other_way = what_.sample || what_.axes() <= most_quadrature_axes;
    if (has_other_way &&
        scalar_program{*g_, {fault_with_cancellation(tried, least_left_in_plan)}}.run(what_.values()).front() != 0)
      return false;
    if (what_.is_checked) value_.fault = fault_with_cancellation(value_, least_left_in_call);
    return true;
  }

  node_id fault_with_cancellation(const integral_value& v, double least_left) {
    graph& g = *g_;
    copier in_middle = what_.at_middle_of_conditions(g);
    const node_id least = g.multiply(g.constant(least_left), in_middle(v.size));
    return first_fault(g, v.fault, fault_beyond(g, least, g.make(op::abs, in_middle(v.factor))));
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
    std::ranges::sort(atoms, {}, [&](node_id atom) { return std::pair{parts_.has_input(atom), atom}; });
    term made{{coefficient, zero_node, g.make(op::abs, coefficient)}, {}};
    variable_set covered = 0;
    for (const node_id atom : atoms) {
      function joined{parts_.variables_of(atom) & parts_.axes(), atom};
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
    for (const std::size_t axis : columns_in(what_.sample ? 0 : parts_.axes() & ~covered)) {
      double length = 0;
      for (const interval window : what_.over->axes[axis]) length += window.width();
      made.outside = product_of(g, made.outside, {g.constant(length), zero_node, g.constant(length)});
    }
    return made;
  }

  integral_value sum_over_sample(const std::vector<term>& terms, function_integrator& integrate,
                                 const std::shared_ptr<const region>& over) {
    std::vector<integral_value> values;
    for (const auto& [outside, functions] : terms)
      values.push_back(functions.empty()
                           ? outside
                           : product_of(*g_, outside, integrate.mean_of(functions.front().factor, over)));
    return sum_of(*g_, values);
  }

  integral_value sum_by_quadrature(const std::vector<term>& terms, function_integrator& integrate) {
    graph& g = *g_;
    std::vector<function> all;
    for (const term& t : terms) append(all, t.functions);
    integrate.prepare(all);
    std::vector<term> rest;
    for (const auto& [outside, functions] : terms) {
      term& moving = rest.emplace_back(term{outside, {}});
      for (const function& f : functions) {
        if (integrate.has_input(f))
          moving.functions.push_back(f);
        else
          moving.outside = product_of(g, moving.outside, integrate(f));
      }
    }
    std::vector<integral_value> values;
    for (auto [value, functions] : lumped(rest)) {
      for (const function& f : functions) value = product_of(g, value, integrate(f));
      if (value.size != zero_node || value.fault != zero_node) values.push_back(value);
    }
    return sum_of(g, values);
  }

  /// Terms that have one function, on the same axes, become one term. It then takes one quadrature in each call.
  std::vector<term> lumped(const std::vector<term>& terms) {
    graph& g = *g_;
    std::vector<term> fewer;
    std::map<std::array<std::uint64_t, 4>, std::size_t> places;
    for (const term& t : terms) {
      if (t.functions.size() != 1 || t.outside.fault != zero_node) {
        fewer.push_back(t);
        continue;
      }
      const auto [scale, shape] = g.split(t.outside.factor); // a shape has conditions, and stays outside
      const function& f = t.functions.front();
      const auto [place, is_new] =
          places.try_emplace({f.axes, f.exponent, shape, t.outside.exponent}, fewer.size());
      if (is_new)
        fewer.push_back({{shape, t.outside.exponent, g.make(op::abs, shape)}, {{f.axes, zero_node, f.exponent}}});
      node_id& sum = fewer[place->second].functions.front().factor;
      sum = g.add(sum, g.multiply(scale, f.factor));
    }
    return fewer;
  }

  graph* g_;
  integral_problem what_;
  node_id integrand_;
  separation parts_;
  integral_value value_;
  std::string way_;
};

} // namespace fusefit::detail
