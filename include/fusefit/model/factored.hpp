// Densities as `factor * exp(exponent)`. Products add exponents, so a sum pays for one exponential a term.
#pragma once

#include <fusefit/model/observable.hpp>
#include <fusefit/numeric/region.hpp>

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

/// Finds the exponentials in a user's formula.
inline factored factored_form(const expression& formula) {
  return expression_walk<factored>{}(formula, [](const expression& e, std::vector<factored>& parts) -> factored {
    const term& t = root_of(e);
    if (t.code == op::exp) return {1.0, {t.operands[0]}};
    if (parts.size() != 2 || (parts[0].exponents.empty() && parts[1].exponents.empty())) return {e};
    factored& a = parts[0];
    factored& b = parts[1];
    switch (t.code) {
    case op::multiply: append(a.exponents, b.exponents); return {a.factor * b.factor, a.exponents};
    case op::divide: a.exponents.push_back(-b.exponent()); return {a.factor / b.factor, a.exponents};
    case op::add: return mixture_of(parts);
    case op::subtract: return mixture_of({a, {-b.factor, b.exponents}});
    default: return {e};
    }
  });
}

/// An integral as `value * exp(scale)`. The scale is NaN where the quadrature cannot reach its accuracy.
struct scaled_integral {
  expression value;
  expression scale;

  [[nodiscard]] expression logarithm() const { return scale + log(value); }
};

/// The integral of `factor * exp(exponent)`, given in terms of the dummy variables 0, 1, ... of the region.
inline scaled_integral quadrature(const expression& factor, const expression& exponent, region over) {
  const expression scale = record(op::survey, {factor, exponent}, std::make_shared<const region>(std::move(over)));
  return {record(op::integral, {factor * exp(exponent - scale), scale}), scale};
}

/// The integral of a density over some observables; the region has the windows of each.
inline scaled_integral quadrature(const factored& density, const std::vector<observable>& axes, region over) {
  if (axes.size() > most_quadrature_axes)
    throw model_error(concat("cannot integrate over ", quoted_names(axes), " together: quadrature takes at most ",
                             most_quadrature_axes, " observables"));
  std::vector<expression> dummies;
  dummies.reserve(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) dummies.push_back(placeholder(op::dummy, i));
  return quadrature(substitute(density.factor, axes, dummies), substitute(density.exponent(), axes, dummies),
                    std::move(over));
}

/// A sum as a balanced tree, which a device can add in a few steps.
inline expression pairwise_sum(std::span<const expression> terms) {
  if (terms.size() <= 1) return terms.empty() ? 0.0 : terms.front();
  return pairwise_sum(terms.first(terms.size() / 2)) + pairwise_sum(terms.subspan(terms.size() / 2));
}

/// log(Σ exp(terms)). Terms may be -infinity.
inline expression log_sum_exp(const std::vector<expression>& terms) {
  if (terms.size() == 1) return terms.front();
  expression top = -largest;
  for (const expression& term : terms) top = max(top, term);
  top = frozen(top);
  expression sum = 0.0;
  for (const expression& term : terms) sum += exp(term - top);
  return top + log(sum);
}

} // namespace fusefit::detail
