// What it takes for other programs, and ROOT above all, to read our formulas.
#pragma once

#include <fusefit/detail/math/complex_erfcx.hpp>
#include <fusefit/detail/math/series.hpp>
#include <fusefit/hs3/detail/draft.hpp>
#include <fusefit/hs3/detail/operations.hpp>
#include <fusefit/shapes/formula.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail::hs3 {

/// Whether other programs can read a formula.
inline bool is_portable(const expression& formula) {
  term_list terms;
  terms.add(formula);
  return std::ranges::none_of(terms, [](const term_list::entry& listed) {
    const op code = listed.node.root().code;
    return is_lookup(code) || is_quadrature(code);
  });
}

/// A polynomial at a complex point, by Estrin's scheme.
inline complex_of<expression> sum_in_pairs(std::span<const double> coefficients, complex_of<expression> z) {
  std::vector<complex_of<expression>> terms;
  for (const double c : coefficients) terms.push_back({c, 0.0});
  for (; terms.size() > 1; z = z * z) {
    for (std::size_t i = 0; i < terms.size(); i += 2)
      terms[i / 2] = i + 1 < terms.size() ? terms[i] + terms[i + 1] * z : terms[i];
    terms.resize((terms.size() + 1) / 2);
  }
  return terms.front();
}

/// exp(x²) erfc(x) by the other program's erfc, and where that underflows by its asymptotic series.
inline expression erfcx_by_erfc(const expression& x) {
  constexpr double far = 25;
  const expression near = min(x, far);
  const expression inverse = 1 / max(x, far);
  return select(x < far, exp(square(near)) * fusefit::erfc(near),
                inverse / sqrt_pi * horner(std::array{1.0, -0.5, 0.75, -1.875, 6.5625}, square(inverse)));
}

/// A special function in terms of those that C++ has. The recurrences that we compute with will not do: ROOT
/// follows every path through a formula's functions, and they have millions.
inline expression in_elementary_terms(const term& t) {
  const expression& a = t.operands.front();
  const expression& b = t.operands.back();
  switch (t.code) {
  case op::erfcx: return erfcx_by_erfc(a);
  case op::dawson: return apply<op::dawson>(a, b, b);
  case op::voigt: return apply<op::voigt>(a, b, b);
  case op::erfcx_real: return complex_erfcx<expression, sum_in_pairs>({a, b}).re;
  case op::erfcx_imag: return complex_erfcx<expression, sum_in_pairs>({a, b}).im;
  default: refuse_to_save("a formula has the operation '", facts_of(t.code).name, "', which HS3 has not");
  }
}

/// Adds blanks for ROOT 6.40.00, which overlooks a variable that comes just after a word with its letters, as in
/// `exp(x)`.
inline std::string spaced_for_root(std::string_view text) {
  constexpr std::size_t overlooked = 5;
  std::string spaced;
  std::string longer_words; // the same, with blanks for single letters
  while (!text.empty()) {
    const std::string_view word = text.substr(0, std::max<std::size_t>(text.find_first_of(" ()+-*/,<=?:"), 1));
    while (is_plain_identifier(word) &&
           longer_words.find(word, spaced.size() - std::min(spaced.size(), overlooked - 1)) != std::string::npos)
      longer_words.resize(spaced.append(" ").size(), ' ');
    spaced += word;
    longer_words += word.size() > 1 ? word : " ";
    text.remove_prefix(word.size());
  }
  return spaced;
}

} // namespace fusefit::detail::hs3
