// The expression templates that compose models. Each is an immutable value that owns its children.
#pragma once

#include <fusefit/model/detail/build.hpp>

#include <concepts>
#include <cstddef>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit {

namespace detail {

/// A shape, or anything composed of shapes. It is extended if it carries yields.
template <class M>
concept composable = requires(const M& m) {
  { M::is_extended } -> std::convertible_to<bool>;
  { m.tree() } -> std::convertible_to<model_tree>;
};

template <bool Extended>
class erased_model {
public:
  static constexpr bool is_extended = Extended;

  explicit erased_model(model_tree root) : root_(std::move(root)) {}

  template <composable M>
    requires(M::is_extended == Extended)
  erased_model(const M& model) : root_(model.tree()) {} // NOLINT(google-explicit-constructor)

  [[nodiscard]] const model_tree& tree() const { return root_; }

private:
  model_tree root_;
};

template <composable Left, composable Right>
struct product {
  static constexpr bool is_extended = Left::is_extended || Right::is_extended;
  Left left;
  Right right;
  [[nodiscard]] model_tree tree() const { return make_product(left.tree(), right.tree()); }
};

template <composable Child>
struct species {
  static constexpr bool is_extended = true;
  expression yield;
  Child child;
  [[nodiscard]] model_tree tree() const { return make_extended(yield, child.tree()); }
};

template <composable Left, composable Right>
struct extended_sum {
  static constexpr bool is_extended = true;
  Left left;
  Right right;
  [[nodiscard]] model_tree tree() const { return make_extended_sum({left.tree(), right.tree()}); }
};

template <composable... Children>
struct mixture {
  static constexpr bool is_extended = false;
  std::vector<expression> fractions;
  std::tuple<Children...> children;
  [[nodiscard]] model_tree tree() const {
    return std::apply([&](const auto&... child) { return make_mixture(fractions, {child.tree()...}); }, children);
  }
};

template <class T>
concept mix_argument = composable<T> || std::convertible_to<T, expression>;

} // namespace detail

/// A density without yields. Shapes have this type, and any composition without yields converts to it.
using pdf = detail::erased_model<false>;

/// Any composition with yields converts to this, for lists that are made at run time.
using extended_pdf = detail::erased_model<true>;

/// What functions take for a model: any composition converts to it.
class any_model {
public:
  template <detail::composable M>
  any_model(const M& model) : root_(model.tree()) {} // NOLINT(google-explicit-constructor)

  [[nodiscard]] const detail::model_tree& tree() const { return root_; }
  [[nodiscard]] bool extended() const { return root_->extended; }
  /// Fixed ones included, in order of first appearance.
  [[nodiscard]] std::vector<parameter> parameters() const { return detail::parameters_of(root_->arguments); }
  /// Those that the density is normalised over, then those that it is conditional on.
  [[nodiscard]] std::vector<observable> observables() const { return root_->observables(); }

private:
  detail::model_tree root_;
};

namespace detail {

// The operators live beside the types, where argument-dependent lookup finds them.

/// Factors that share an observable are normalised together, by quadrature.
template <composable Left, composable Right>
product<Left, Right> operator*(Left left, Right right) {
  static_assert(!Left::is_extended || !Right::is_extended, "fusefit: only one factor of a product can have yields");
  return {std::move(left), std::move(right)};
}

template <composable Child>
species<Child> operator*(const expression& yield, Child child) {
  return {yield, std::move(child)};
}

template <composable Child>
species<Child> operator*(Child child, const expression& yield) {
  return {yield, std::move(child)};
}

template <composable Left, composable Right>
extended_sum<Left, Right> operator+(Left left, Right right) {
  static_assert(
      Left::is_extended && Right::is_extended,
      "fusefit: pdf + pdf is ambiguous, write n1 * a + n2 * b for yields or ff::mix(f, a, b) for a fraction");
  return {std::move(left), std::move(right)};
}

} // namespace detail

/// `mix(f1, a, f2, b, c)` is f1 a + f2 b + (1 - f1 - f2) c.
template <detail::mix_argument... Arguments>
auto mix(const Arguments&... arguments) {
  constexpr std::size_t last = sizeof...(Arguments) - 1;
  constexpr bool alternate = []<std::size_t... I>(std::index_sequence<I...>) {
    return last >= 2 && last % 2 == 0 && ((detail::composable<Arguments> == (I % 2 == 1 || I == last)) && ...);
  }(std::index_sequence_for<Arguments...>{});
  static_assert(alternate,
                "fusefit: mix takes a fraction before every pdf but the last, as in mix(f1, a, f2, b, c)");
  if constexpr (alternate) {
    return [all = std::tie(arguments...)]<std::size_t... I>(std::index_sequence<I...>) {
      using result = detail::mixture<std::tuple_element_t<2 * I + 1, std::tuple<Arguments...>>...,
                                     std::tuple_element_t<last, std::tuple<Arguments...>>>;
      static_assert((!std::convertible_to<Arguments, extended_pdf> && ...),
                    "fusefit: the pdfs in a mix cannot have yields, add them with + instead");
      return result{{expression(std::get<2 * I>(all))...}, {std::get<2 * I + 1>(all)..., std::get<last>(all)}};
    }(std::make_index_sequence<last / 2>{});
  }
}

/// The sum of a run-time number of `yield * pdf` terms.
template <detail::composable Term>
extended_pdf sum(const std::vector<Term>& terms) {
  static_assert(Term::is_extended, "fusefit: every term of ff::sum needs a yield, as in n * pdf");
  std::vector<detail::model_tree> trees;
  trees.reserve(terms.size());
  for (const Term& term : terms) trees.push_back(term.tree());
  return extended_pdf{detail::make_extended_sum(trees)};
}

/// The same model, under the name that legends give it.
template <detail::composable M>
std::conditional_t<M::is_extended, extended_pdf, pdf> named(std::string label, const M& model) {
  detail::model_node copy = *model.tree();
  copy.label = std::move(label);
  return detail::erased_model<M::is_extended>{detail::share(std::move(copy))};
}

} // namespace fusefit
