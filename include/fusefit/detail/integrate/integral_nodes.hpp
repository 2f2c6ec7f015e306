// Integrals as nodes of a graph whose first columns are their axes, and whose other columns are their conditions.
#pragma once

#include <fusefit/detail/integrate/oblique.hpp>
#include <fusefit/detail/integrate/scalar_program.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// An integral as `factor * exp(exponent)`.
struct integral_value {
  node_id factor = one_node;
  node_id exponent = zero_node;
  node_id size = one_node;   ///< about what the factor would be if nothing cancelled
  node_id fault = zero_node; ///< the same for all events: 0, what a survey gives when it fails, or `needs_new_plan`
};

inline node_id first_fault(graph& g, node_id a, node_id b) {
  return a == zero_node || b == zero_node ? g.add(a, b) : g.make(op::select, a, a, b);
}

/// 0 where `value` is at most `limit`, else `needs_new_plan`.
inline node_id fault_beyond(graph& g, node_id value, node_id limit) {
  return g.make(op::select, g.make(op::less_equal, value, limit), zero_node, g.constant(needs_new_plan));
}

/// The exponent that some values are scaled by when they are added or compared.
inline node_id common_exponent(graph& g, const std::vector<integral_value>& values) {
  node_id top = values.front().exponent;
  bool differ = false;
  for (const integral_value& v : values) {
    differ = differ || v.exponent != values.front().exponent;
    top = g.make(op::max, top, v.exponent);
  }
  return differ ? g.make(op::frozen, top) : top;
}

inline integral_value with_exponent(graph& g, const integral_value& v, node_id exponent) {
  const node_id scale = v.exponent == exponent ? one_node : g.make(op::exp, g.subtract(v.exponent, exponent));
  return {g.multiply(scale, v.factor), exponent, g.multiply(scale, v.size), v.fault};
}

inline integral_value product_of(graph& g, const integral_value& a, const integral_value& b) {
  return {g.multiply(a.factor, b.factor), g.add(a.exponent, b.exponent), g.multiply(a.size, b.size),
          first_fault(g, a.fault, b.fault)};
}

inline integral_value either_of(graph& g, node_id test, const integral_value& yes, const integral_value& no) {
  return {g.make(op::select, test, yes.factor, no.factor), g.make(op::select, test, yes.exponent, no.exponent),
          g.make(op::select, test, yes.size, no.size), first_fault(g, yes.fault, no.fault)};
}

inline integral_value sum_of(graph& g, const std::vector<integral_value>& terms) {
  integral_value sum{zero_node, terms.empty() ? zero_node : common_exponent(g, terms), zero_node};
  for (const integral_value& term : terms) {
    const integral_value v = with_exponent(g, term, sum.exponent);
    sum = {g.add(sum.factor, v.factor), sum.exponent, g.add(sum.size, v.size), first_fault(g, sum.fault, v.fault)};
  }
  return sum;
}

/// Some of the axes of a region, and quadratures over them.
class axis_group {
public:
  axis_group(const region& whole, std::vector<std::size_t> columns, double tolerance)
      : columns_(std::move(columns)) {
    region part{.axes = {}, .tolerance = tolerance, .most_panels = whole.most_panels};
    for (const std::size_t column : columns_) part.axes.push_back(whole.axes[column]);
    over_ = std::make_shared<const region>(std::move(part));
  }

  [[nodiscard]] const region& over() const { return *over_; }
  [[nodiscard]] const std::vector<std::size_t>& columns() const { return columns_; }

  /// A formula in the dummy variables of the quadrature.
  [[nodiscard]] node_id in_dummies(graph& g, node_id formula) const {
    return with_columns(g, [&](std::size_t c) { return g.leaf(op::dummy, index_of(columns_, c)); })(formula);
  }

  /// For a formula in dummies.
  [[nodiscard]] node_id survey_of(graph& g, node_id integrand) const {
    return g.make(op::survey, {.over = over_}, integrand);
  }

  /// Has the integrals that follow watch for boundaries that lie along their lines.
  void watch(double steepest, bool is_oblique) {
    region watched = *over_;
    watched.steepest = steepest;
    watched_ = std::make_shared<const region>(std::move(watched));
    is_oblique_ = is_oblique;
  }

  /// Of formulas that have no other columns. One that is `measured` needs no derivatives, but its exact size.
  [[nodiscard]] integral_value integral(graph& g, node_id factor, node_id exponent, bool measured = false) const {
    oblique_integrand f{in_dummies(g, factor), in_dummies(g, exponent), measured || !watched_ ? over_ : watched_};
    if (is_oblique_ && !measured) f = with_oblique_lines(g, *f.over, f.factor, f.exponent);
    const node_id scale = g.make(op::survey, {.over = f.over}, f.factor, f.exponent);
    const node_id integrand = g.multiply(f.factor, g.make(op::exp, g.subtract(f.exponent, scale)));
    const node_id value = g.make(op::integral, integrand, scale);
    const node_id is_finite = g.make(op::less_equal, g.make(op::abs, scale), g.constant(largest));
    return {value, scale,
            measured ? g.make(op::integral, g.make(op::abs, integrand), scale) : g.make(op::abs, value),
            g.make(op::select, is_finite, zero_node, scale)};
  }

private:
  std::vector<std::size_t> columns_;
  std::shared_ptr<const region> over_;
  std::shared_ptr<const region> watched_;
  bool is_oblique_ = false;
};

/// Evaluates an integral now, and gives it as constants.
class measured_integral {
public:
  measured_integral(const graph& g, const integral_value& v)
      : program_(g, {v.factor, v.exponent, v.size, v.fault}) {}

  integral_value operator()(graph& target, std::span<const double> inputs) {
    const std::span<const double> found = program_.run(inputs);
    return {target.constant(found[0]), target.constant(found[1]), target.constant(found[2]),
            target.constant(found[3])};
  }

private:
  scalar_program program_;
};

/// Integrates functions that have no inputs now, all on the same points. Those are chosen for a sum of them in
/// which each is of about the same size. `g` has `inputs` inputs.
inline std::vector<integral_value> fixed_integrals(graph& g, std::size_t inputs, const axis_group& axes,
                                                   std::vector<node_id> functions) {
  constexpr double widest_spread = 100;
  const std::size_t count = functions.size();
  const auto share = [](std::size_t k) {
    return 1 + std::fmod(pi * static_cast<double>(k), 1);
  }; // so that none cancel
  std::vector<double> amounts(inputs);
  node_id guide = zero_node;
  for (std::size_t k = 0; k < count; ++k) {
    functions[k] = axes.in_dummies(g, functions[k]);
    guide = g.add(guide, g.multiply(g.leaf(op::input, inputs + k), functions[k]));
    amounts.push_back(share(k));
  }
  std::vector<node_id> roots{axes.survey_of(g, guide)};
  for (const node_id f : functions)
    append(roots,
           {g.make(op::integral, f, roots.front()), g.make(op::integral, g.make(op::abs, f), roots.front())});
  scalar_program program{g, roots};

  const std::span<const double> found = program.run(amounts);
  interval sizes{infinity, 0};
  for (std::size_t k = 0; k < count; ++k)
    if (const double size = found[2 + 2 * k]; std::isnormal(size)) {
      sizes = {min(sizes.lo, size), max(sizes.hi, size)};
      amounts[inputs + k] = share(k) / size;
    }
  if (sizes.hi > widest_spread * sizes.lo) program.run(amounts);

  std::vector<integral_value> values;
  for (std::size_t k = 0; k < count; ++k)
    values.push_back({g.constant(found[1 + 2 * k]), zero_node, g.constant(found[2 + 2 * k]), g.constant(found[0])});
  return values;
}

} // namespace fusefit::detail
