#pragma once

#include <fusefit/math/detail/plain.hpp>
#include <fusefit/math/functions.hpp>

#include <concepts>
#include <vector>

namespace fusefit::detail {

/// A number as `factor * exp(exponent)`, which keeps its digits far beyond the range of a double.
template <real T>
struct exp_form {
  T factor = 1.0;
  T exponent = 0.0;

  [[nodiscard]] T logarithm() const { return log(factor) + exponent; }

  friend exp_form operator*(const T& scale, const exp_form& form) { return {scale * form.factor, form.exponent}; }
};

/// The logarithm of a sum. Exponents may be -infinity.
template <real T>
T log_of_sum(const std::vector<exp_form<T>>& terms) {
  if (terms.size() == 1) return terms.front().logarithm();
  T top = -largest;
  for (const exp_form<T>& term : terms) top = max(top, term.exponent);
  top = frozen(top);
  T sum = 0.0;
  for (const exp_form<T>& term : terms) sum += term.factor * exp(term.exponent - top);
  return top + log(sum);
}

} // namespace fusefit::detail
