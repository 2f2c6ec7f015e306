// Products, mixtures and sums of shapes.
#pragma once

#include <fusefit/model/detail/typed_tree.hpp>

#include <concepts>
#include <memory>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit {

/// A density without yields. The shapes' functions return one, and any composition without yields converts to it.
using pdf = detail::erased_model<false>;

/// Any composition with yields converts to this, for lists and sums that are made at run time.
using extended_pdf = detail::erased_model<true>;

/// What functions take for a model: any shape or composition converts to it.
class any_model {
public:
  /// Throws model_error if the model is no density, as when the terms of a sum have different observables.
  template <detail::composable M>
  any_model(const M& model) : any_model(detail::built_from(model)) {} // NOLINT(google-explicit-constructor)

  /// Whether it has yields.
  [[nodiscard]] bool extended() const;

  /// Fixed ones included, in order of first appearance.
  [[nodiscard]] std::vector<parameter> parameters() const;

  /// Those that the density is normalised over, then those that it is conditional on.
  [[nodiscard]] std::vector<observable> observables() const;

  /// The model as it was declared, such as `n * gaussian(m, mean, 2 * sigma)`. It ends in "..." after about 1 MiB.
  [[nodiscard]] std::string describe() const;

  /// @private
  [[nodiscard]] const std::shared_ptr<const detail::declaration>& declared() const { return built_.declared; }
  /// @private
  [[nodiscard]] const detail::model_tree& tree() const { return built_.lowered; }

private:
  explicit any_model(const detail::built_model& built);

  detail::built_model built_;
};

/// Writes `describe()` of any shape or composition.
template <class M>
  requires std::same_as<M, any_model> || detail::composition<M> || shape_struct<M>
std::ostream& operator<<(std::ostream& out, const M& model) {
  return out << any_model{model}.describe();
}

/// The product of two models. Factors that share an observable are normalised together, by quadrature.
template <detail::composable Left, detail::composable Right>
detail::product<Left, Right> operator*(Left left, Right right) {
  static_assert(!detail::has_yields<Left> || !detail::has_yields<Right>,
                "fusefit: only one factor of a product can have yields");
  return {std::move(left), std::move(right)};
}

/// A model with a yield: the number of events that it is expected to give.
template <detail::composable Child>
detail::species<Child> operator*(const expression& yield, Child child) {
  return {yield, std::move(child)};
}

/// The same, with the yield last.
template <detail::composable Child>
detail::species<Child> operator*(Child child, const expression& yield) {
  return {yield, std::move(child)};
}

/// The sum of two models with yields, in the same observables.
template <detail::composable Left, detail::composable Right>
detail::extended_sum<Left, Right> operator+(Left left, Right right) {
  static_assert(
      detail::has_yields<Left> && detail::has_yields<Right>,
      "fusefit: pdf + pdf is ambiguous, write n1 * a + n2 * b for yields or ff::mix(f, a, b) for a fraction");
  return {std::move(left), std::move(right)};
}

/// `mix(f1, a, f2, b, c)` is f1 a + f2 b + (1 - f1 - f2) c.
template <detail::mix_argument... Arguments>
auto mix(const Arguments&... arguments) {
  static_assert(detail::alternate<Arguments...>(),
                "fusefit: mix takes a fraction before every pdf but the last, as in mix(f1, a, f2, b, c)");
  static_assert((!detail::has_yields<Arguments> && ...),
                "fusefit: the pdfs in a mix cannot have yields, add them with + instead");
  if constexpr (detail::alternate<Arguments...>()) return detail::mixture_from(arguments...);
}

/// The sum of a run-time number of `yield * pdf` terms.
template <detail::composable Term>
extended_pdf sum(const std::vector<Term>& terms) {
  static_assert(detail::has_yields<Term>, "fusefit: every term of ff::sum needs a yield, as in n * pdf");
  std::vector<detail::built_model> children;
  for (const Term& term : terms) children.push_back(detail::built_from(term));
  return extended_pdf{detail::build(detail::declaration::kind::sum, children)};
}

/// The same model, under the name that legends give it.
template <detail::composable M>
std::conditional_t<detail::has_yields<M>, extended_pdf, pdf> named(std::string label, const M& model) {
  return detail::erased_model<detail::has_yields<M>>{
      detail::build(detail::declaration::kind::label, {detail::built_from(model)}, {}, std::move(label))};
}

// Argument-dependent lookup finds an operator only in the namespaces of its operands.
/// @cond
namespace detail {
using fusefit::operator*;
using fusefit::operator+;
using fusefit::operator<<;
} // namespace detail

namespace shapes {
using fusefit::operator*;
using fusefit::operator+;
using fusefit::operator<<;
} // namespace shapes
/// @endcond

} // namespace fusefit

// Where both operands are users' structs or numbers, that leaves the global namespace.
/// @cond
template <fusefit::detail::has_shape_fields Left, fusefit::detail::has_shape_fields Right>
fusefit::detail::product<Left, Right> operator*(Left left, Right right) {
  return {std::move(left), std::move(right)};
}

template <fusefit::detail::number Yield, fusefit::detail::has_shape_fields Child>
fusefit::detail::species<Child> operator*(Yield yield, Child child) {
  return {static_cast<double>(yield), std::move(child)};
}

template <fusefit::detail::has_shape_fields Child, fusefit::detail::number Yield>
fusefit::detail::species<Child> operator*(Child child, Yield yield) {
  return yield * std::move(child);
}
/// @endcond
