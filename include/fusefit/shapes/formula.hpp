// Formulas that come as text, in the syntax of HS3 or of ROOT's TFormula.
#pragma once

#include <fusefit/model/parameter.hpp>
#include <fusefit/shapes/user.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit {

/// What a name in a formula's text stands for.
struct formula_name {
  std::string name; ///< as the text spells it
  expression value; ///< what takes its place

  /// Any expression under a name, as in `{"half", width / 2}`.
  formula_name(std::string text, const expression& meaning) : name(std::move(text)), value(meaning) {}
  /// A parameter under its own name.
  formula_name(const parameter& p) : formula_name(p.name(), p) {} // NOLINT(google-explicit-constructor)
  /// An observable under its own name.
  formula_name(const observable& x) : formula_name(x.name(), x) {} // NOLINT(google-explicit-constructor)
};

/// The expression that a text spells: `parse_formula("a * exp(-x / b)", {x, a, b})`. `@0` and `x[0]` stand for the
/// first of the names. Throws a model_error that says what is wrong, and at which character.
expression parse_formula(std::string_view text, const std::vector<formula_name>& names);

/// A shape from the text of its formula: `parse_shape({x}, "1 + a * x^2", {a})`. The observables that it is a
/// density in count as the first of the names.
pdf parse_shape(const std::vector<observable>& over, std::string_view text,
                const std::vector<formula_name>& names = {}, accuracy wanted = {});

namespace detail {

/// What the parser asks of its caller.
struct formula_context {
  std::function<std::optional<expression>(std::string_view name)> look_up;
  std::vector<expression> by_place{};
  bool is_from_root = false; ///< which makes 0 of 1/2, so such a quotient is refused
};

expression parse_in(const formula_context& context, std::string_view text);

/// Whether a formula can have this as the name of a variable, whichever program reads it.
bool is_plain_identifier(std::string_view name);

} // namespace detail
} // namespace fusefit
