// Any text gives a model_error, or an expression. In brackets it means the same.
#include "fuzz.hpp"

#include <fusefit/math/detail/expression.ipp>
#include <fusefit/shapes/detail/formula_parser.hpp>

#include <cmath>
#include <optional>
#include <string>

namespace {

std::optional<double> value_of(std::string_view text) {
  const auto look_up = [](std::string_view name) {
    return name == "x" ? std::optional<fusefit::expression>{0.7} : std::nullopt;
  };
  const fusefit::detail::formula_context context{look_up, {-2.0}};
  try {
    const std::optional<double> value =
        fusefit::detail::constant_value(fusefit::detail::formula_parser{context, text}.whole());
    demand(value.has_value(), "a formula of numbers is a number");
    return value;
  } catch (const fusefit::model_error& fault) {
    if (std::string_view{fault.what()}.find("deeper than") != std::string_view::npos) return NAN;
    return std::nullopt;
  }
}

} // namespace

void try_input(std::string_view input) {
  const std::optional<double> bare = value_of(input);
  if (!bare || std::isnan(*bare)) return;
  const std::optional<double> bracketed = value_of("( " + std::string{input} + " )");
  demand(bracketed && (std::isnan(*bracketed) || *bracketed == *bare), "brackets change nothing");
}
