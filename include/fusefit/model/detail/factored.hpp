// Densities as `factor * exp(exponent)`. Products add exponents, so a sum pays for one exponential a term.
#pragma once

#include <fusefit/math/detail/term_list.hpp>
#include <fusefit/model/detail/exp_form.hpp>
#include <fusefit/model/detail/observables.hpp>
#include <fusefit/model/detail/quadrature.hpp>
#include <fusefit/model/detail/states.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct factored {
  expression factor = 1.0;
  std::vector<expression> exponents{};

  /// Those without an observable are added first, and so become one coefficient.
  [[nodiscard]] expression exponent() const {
    expression sum = 0.0;
    for (const bool varying : {false, true})
      for (const expression& e : exponents)
        if (root_of(e).has_observable == varying) sum += e;
    return sum;
  }

  [[nodiscard]] expression value() const { return factor * exp(exponent()); }
  [[nodiscard]] expression logarithm() const { return log(factor) + exponent(); }

  friend factored operator*(const expression& scale, factored f) {
    return {scale * f.factor, std::move(f.exponents)};
  }
};

/// A sum, with the size of its largest term taken out as a shift: an event 40 sigma out then underflows nothing.
inline factored mixture_of(const std::vector<factored>& terms) {
  if (terms.size() == 1) return terms.front();
  std::vector<expression> exponents;
  expression top = -largest;
  for (const factored& term : terms)
    top = max(top, exponents.emplace_back(term.exponent()) + log(abs(term.factor)));
  expression sum = 0.0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    // A term that is 0 has no say in the shift, and must not become 0 times infinity.
    const expression shift = select(equal(terms[i].factor, 0.0), max(top, exponents[i] - 300), top);
    sum += terms[i].factor * exp(exponents[i] - record(op::shift, shift));
  }
  return {sum, {record(op::shift, top)}};
}

/// exp(e) for an exponent that holds an exponential itself, as in exp(-exp(x)). Where that has left all range the
/// result is 0 and so are its derivatives, which would otherwise be 0 times infinity.
inline factored double_exponential(const expression& e) { return {1.0, {select(e > -1e100, e, frozen(e))}}; }

/// The factored form of one node, from those of its operands.
inline factored factored_node(const expression& e, std::vector<factored> parts) {
  const term& t = e.root();
  const auto value_of = [](const factored& part) { return part.exponents.empty() ? part.factor : part.value(); };
  if (parts.empty()) return {e};
  factored& a = parts.front();
  const factored& b = parts.back();
  if (t.code == op::exp)
    return a.exponent().root().has_observable ? double_exponential(a.value()) : factored{1.0, {value_of(a)}};
  if (!a.exponents.empty() || !b.exponents.empty()) {
    switch (t.code) {
    case op::multiply: append(a.exponents, b.exponents); return {a.factor * b.factor, std::move(a.exponents)};
    case op::divide: a.exponents.push_back(-b.exponent()); return {a.factor / b.factor, std::move(a.exponents)};
    case op::add: return mixture_of(parts);
    case op::subtract: return mixture_of({a, {-b.factor, b.exponents}});
    case op::sqrt: return {sqrt(a.factor), {0.5 * a.exponent()}};
    case op::log: return {a.logarithm()};
    default: break;
    }
  }
  std::vector<expression> operands;
  for (const factored& part : parts) operands.push_back(value_of(part));
  return {record(t.code, std::move(operands), t.attached)};
}

/// Finds the exponentials in a user's formula. Those inside other functions stay there, but their sums are shifted.
inline factored factored_form(const expression& formula) {
  term_list terms;
  terms.add(formula);
  std::vector<std::size_t> uses(terms.size());
  for (const auto& [node, places] : terms)
    for (std::size_t i = 0; i < node.root().operands.size(); ++i) ++uses[places[i]];

  std::vector<factored> forms;
  for (const auto& [node, places] : terms) {
    std::vector<factored> parts;
    for (std::size_t i = 0; i < node.root().operands.size(); ++i) {
      factored& part = forms[places[i]]; // its last user takes it, or a long product would hold n² exponents
      parts.push_back(--uses[places[i]] == 0 ? std::move(part) : part);
    }
    forms.push_back(factored_node(node, std::move(parts)));
  }
  return forms.back();
}

/// A sum as a balanced tree, which a device can add in a few steps.
inline expression pairwise_sum(std::span<const expression> terms) {
  if (terms.size() <= 1) return terms.empty() ? 0.0 : terms.front();
  return pairwise_sum(terms.first(terms.size() / 2)) + pairwise_sum(terms.subspan(terms.size() / 2));
}

/// A product as two: that of its factors which have some observables, and that of the others.
inline std::array<expression, 2> parted(const expression& product, const std::vector<observable>& by) {
  constexpr std::size_t most_factors = 256;
  std::array<expression, 2> parts{1.0, 1.0};
  std::vector waiting{product};
  for (std::size_t seen = 0; !waiting.empty(); ++seen) {
    const expression factor = std::move(waiting.back());
    waiting.pop_back();
    const bool has_them = overlap(observables_of({factor}), by);
    if (has_them && factor.root().code == op::multiply && seen < most_factors)
      append(waiting, {factor.root().operands[1], factor.root().operands[0]});
    else
      parts[has_them ? 0 : 1] *= factor;
  }
  return parts;
}

/// The sum of a density over the states of some categories. Factors without them stay outside it.
inline factored summed_over(const factored& density, const std::vector<observable>& categories) {
  if (categories.empty()) return density;
  const expression exponent = density.exponent();
  const bool shares_exponent = !overlap(observables_of({exponent}), categories);
  const auto [inside, outside] = parted(density.factor, categories);
  std::vector<expression> factors;
  std::vector<factored> terms;
  for (const std::vector<expression>& states : combinations_of(categories)) {
    factors.push_back(substitute(inside, categories, states));
    if (!shares_exponent) terms.push_back({factors.back(), {substitute(exponent, categories, states)}});
  }
  return outside * (shares_exponent ? factored{pairwise_sum(factors), density.exponents} : mixture_of(terms));
}

/// The integral of a density over the windows of some observables. `how` has all else that a region says. Other
/// observables are its conditions, and may in turn be the axes of an integral around it.
inline scaled_integral quadrature(factored density, std::vector<observable> axes, region how) {
  if (!how.sample) {
    density = summed_over(density, only_categories(axes));
    axes = only_categories(std::move(axes), false);
  }
  if (axes.empty()) return {density.factor, density.exponent()};
  how.axes = windows_of(axes);
  for (const observable& x : axes) how.names.push_back(x.name());
  const auto over = std::make_shared<const region>(std::move(how));
  std::vector<expression> dummies;
  dummies.reserve(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i)
    dummies.push_back(
        as_expression({.code = op::dummy, .number = static_cast<double>(i), .attached = {.over = over}}));
  return quadrature(substitute(density.factor, axes, dummies), substitute(density.exponent(), axes, dummies), over);
}

/// A density that is 0 unless a test holds. It may be NaN there.
inline factored masked(factored density, const expression& test) {
  const std::vector<observable> tested = observables_of({test});
  density.factor = record(op::select, {test, density.factor, 0.0});
  for (expression& e : density.exponents)
    if (overlap(observables_of({e}), tested)) e = record(op::select, {test, e, exponent_outside});
  return density;
}

/// The logarithm of a sum of numbers that are the same for all points.
inline expression log_of_sum(const std::vector<factored>& terms) {
  std::vector<exp_form<expression>> forms;
  for (const factored& term : terms) forms.push_back({term.factor, term.exponent()});
  return log_of_sum(forms);
}

} // namespace fusefit::detail
