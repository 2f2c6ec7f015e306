// The functions and constants that a formula's text can name.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/math/functions.hpp>
#include <fusefit/shapes/breit_wigner.hpp>
#include <fusefit/shapes/gaussian.hpp>
#include <fusefit/shapes/landau.hpp>

#include <array>
#include <cstddef>
#include <map>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace fusefit::detail {

struct formula_function {
  std::size_t least = 1; ///< arguments
  std::size_t most = 1;
  expression (*call)(std::span<const expression>) = nullptr;
};

/// One of TMath's peaks, which take x, a place, a width, and whether to normalise. Its `area` is for a width of 1.
template <class Shape>
  requires built_in_shape<Shape>
expression tmath_peak(std::span<const expression> a, double area) {
  const expression width = a.size() > 2 ? a[2] : 1.0;
  const expression height =
      exp(Shape::template density<expression>(a[0], a.size() > 1 ? a[1] : 0.0, width).exponent);
  return a.size() > 3 ? record(op::select, {a[3], height / (area * width), height}) : height;
}

/// By their names in lower case. TFormula's own `gaus` and `landau` take a height after x, and TMath's do not.
inline const std::map<std::string, formula_function>& formula_functions() {
  using list = std::span<const expression>;
  static const formula_function absolute{1, 1, [](list a) { return abs(a[0]); }};
  static const formula_function power{2, 2, [](list a) { return pow(a[0], a[1]); }};
  static const formula_function log_gamma{1, 1, [](list a) { return lgamma(a[0]); }};
  static const formula_function gamma{1, 1,
                                      [](list a) { return select(a[0] > 0, exp(lgamma(a[0])), not_a_number); }};
  // clang-format off
  static const std::map<std::string, formula_function> all{
      {"abs", absolute}, {"fabs", absolute}, {"pow", power}, {"power", power},
      {"lgamma", log_gamma}, {"lngamma", log_gamma}, {"tgamma", gamma}, {"gamma", gamma},
      {"sq",     {1, 1, [](list a) { return square(a[0]); }}},
      {"sqrt",   {1, 1, [](list a) { return sqrt(a[0]); }}},
      {"exp",    {1, 1, [](list a) { return exp(a[0]); }}},
      {"expm1",  {1, 1, [](list a) { return expm1(a[0]); }}},
      {"log",    {1, 1, [](list a) { return a[0].root().code == op::exp ? a[0].root().operands[0] : log(a[0]); }}},
      {"log1p",  {1, 1, [](list a) { return log1p(a[0]); }}},
      {"log2",   {1, 1, [](list a) { return log(a[0]) / std::numbers::ln2; }}},
      {"log10",  {1, 1, [](list a) { return log(a[0]) / std::numbers::ln10; }}},
      {"sin",    {1, 1, [](list a) { return sin(a[0]); }}},
      {"cos",    {1, 1, [](list a) { return cos(a[0]); }}},
      {"tan",    {1, 1, [](list a) { return tan(a[0]); }}},
      {"asin",   {1, 1, [](list a) { return 2 * atan(a[0] / (1 + sqrt((1 - a[0]) * (1 + a[0])))); }}},
      {"acos",   {1, 1, [](list a) { return 2 * atan(sqrt((1 - a[0]) / (1 + a[0]))); }}},
      {"atan",   {1, 1, [](list a) { return atan(a[0]); }}},
      {"sinh",   {1, 1, [](list a) { return sinh(a[0]); }}},
      {"cosh",   {1, 1, [](list a) { return cosh(a[0]); }}},
      {"tanh",   {1, 1, [](list a) { return tanh(a[0]); }}},
      {"asinh",  {1, 1, [](list a) { return asinh(a[0]); }}},
      {"acosh",  {1, 1, [](list a) { return asinh(sqrt(a[0] - 1) * sqrt(a[0] + 1)); }}},
      {"atanh",  {1, 1, [](list a) { return 0.5 * (log1p(a[0]) - log1p(-a[0])); }}},
      {"erf",    {1, 1, [](list a) { return erf(a[0]); }}},
      {"erfc",   {1, 1, [](list a) { return erfc(a[0]); }}},
      {"min",    {2, 2, [](list a) { return min(a[0], a[1]); }}},
      {"max",    {2, 2, [](list a) { return max(a[0], a[1]); }}},
      {"atan2",  {2, 2, [](list a) { return atan2(a[0], a[1]); }}},
      {"hypot",  {2, 2, [](list a) { return sqrt(square(a[0]) + square(a[1])); }}},
      {"sign",   {2, 2, [](list a) { return select(a[1] < 0, -abs(a[0]), abs(a[0])); }}},
      {"ifelse", {3, 3, [](list a) { return record(op::select, {a[0], a[1], a[2]}); }}},
      {"pi",     {0, 0, [](list) -> expression { return pi; }}},
      {"twopi",  {0, 0, [](list) -> expression { return 2 * pi; }}},
      {"e",      {0, 0, [](list) -> expression { return std::numbers::e; }}},
      {"sqrt2",  {0, 0, [](list) -> expression { return sqrt_2; }}},
      {"gaus",   {4, 4, [](list a) { return a[1] * tmath_peak<shapes::gaussian>(std::array{a[0], a[2], a[3]}, 1); }}},
      {"landau", {4, 4, [](list a) { return a[1] * tmath_peak<shapes::landau>(std::array{a[0], a[2], a[3]}, 1); }}},
      {"tmath::gaus",   {1, 4, [](list a) { return tmath_peak<shapes::gaussian>(a, sqrt_2 * sqrt_pi); }}},
      {"tmath::landau", {1, 4, [](list a) { return tmath_peak<shapes::landau>(a, 1); }}},
      {"cyl_bessel_k", {2, 2, [](list a) { return exp(log_bessel(a[0], a[1]) - a[1]); }}},
      {"breitwigner", {3, 3, [](list a) { return a[2] / (2 * pi) * shapes::breit_wigner::density(a[0], a[1], a[2]).factor; }}}};
  // clang-format on
  return all;
}

/// Null if there is none. `TMath::Exp`, `std::exp` and `exp` are one function.
inline const formula_function* find_formula_function(std::string_view name) {
  if (const auto found = formula_functions().find(lower_case(name)); found != formula_functions().end())
    return &found->second;
  for (const std::string_view space : {"TMath::", "std::", "ROOT::Math::"})
    if (name.starts_with(space)) name.remove_prefix(space.size());
  const auto found = formula_functions().find(lower_case(name));
  return found != formula_functions().end() ? &found->second : nullptr;
}

inline std::optional<double> find_formula_constant(std::string_view name) {
  if (name == "PI" || name == "pi" || name == "M_PI") return pi;
  if (name == "EULER" || name == "e") return std::numbers::e;
  if (name == "TRUE" || name == "true") return 1;
  if (name == "FALSE" || name == "false") return 0;
  if (name == "sqrt2") return sqrt_2;
  if (name == "ln10") return std::numbers::ln10;
  return std::nullopt;
}

} // namespace fusefit::detail
