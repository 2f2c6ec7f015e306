// The expression templates that compose models. Each is an immutable value that owns its children, and has the
// whole tree below it in its type.
#pragma once

#include <fusefit/model/detail/typed_shape.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Anything made of shapes. It is extended if it carries yields.
template <class M>
concept composition = requires(const M& m) {
  { M::is_extended } -> std::convertible_to<bool>;
  { m.built() } -> std::convertible_to<built_model>;
};

template <class M>
concept composable = composition<M> || meant_as_shape<M>;

template <class M>
concept has_yields = composition<M> && M::is_extended;

template <composable M>
built_model built_from(const M& model) {
  if constexpr (composition<M>) {
    return model.built();
  } else if constexpr (shape_struct<M>) {
    return std::apply([&](const auto&... fields) { return build_struct(model, fields...); }, model.fields());
  } else {
    explain_mistake<M>();
    return {};
  }
}

/// A composition whose type says only whether it has yields.
template <bool Extended>
class erased_model {
public:
  static constexpr bool is_extended = Extended;

  explicit erased_model(built_model made) : built_(std::move(made)) {}

  template <composable M>
    requires(has_yields<M> == Extended)
  erased_model(const M& model) : built_(built_from(model)) {} // NOLINT(google-explicit-constructor)

  [[nodiscard]] const built_model& built() const { return built_; }

private:
  built_model built_;
};

template <composable Left, composable Right>
struct product {
  static constexpr bool is_extended = has_yields<Left> || has_yields<Right>;
  Left left;
  Right right;

  [[nodiscard]] built_model built() const {
    return build(declaration::kind::product, {built_from(left), built_from(right)});
  }
};

template <composable Child>
struct species {
  static constexpr bool is_extended = true;
  expression yield;
  Child child;

  [[nodiscard]] built_model built() const {
    return build(declaration::kind::species, {built_from(child)}, {yield});
  }
};

template <composable Left, composable Right>
struct extended_sum {
  static constexpr bool is_extended = true;
  Left left;
  Right right;

  [[nodiscard]] built_model built() const {
    return build(declaration::kind::sum, {built_from(left), built_from(right)});
  }
};

/// The last child of a mixture, which has the fraction that the others leave.
template <composable Child>
struct remainder_of {
  Child child;

  void list(std::vector<expression>& /*fractions*/, std::vector<built_model>& children) const {
    children.push_back(built_from(child));
  }
};

/// One child with its fraction, and then the rest: another mixture's children, or the remainder.
template <composable Child, std::copy_constructible Rest>
struct mixture {
  static constexpr bool is_extended = false;
  expression fraction;
  Child child;
  Rest rest;

  void list(std::vector<expression>& fractions, std::vector<built_model>& children) const {
    fractions.push_back(fraction);
    children.push_back(built_from(child));
    rest.list(fractions, children);
  }

  [[nodiscard]] built_model built() const {
    std::vector<expression> fractions;
    std::vector<built_model> children;
    list(fractions, children);
    return build(declaration::kind::mixture, children, std::move(fractions));
  }
};

template <class T>
concept mix_argument = composable<T> || std::convertible_to<T, expression>;

/// Whether these are a fraction and a pdf, once or more, and then a last pdf.
template <mix_argument... Arguments>
constexpr bool alternate() {
  constexpr std::array<bool, sizeof...(Arguments)> is_pdf{composable<Arguments>...};
  for (std::size_t i = 0; i < is_pdf.size(); ++i)
    if (is_pdf[i] != (i % 2 == 1 || i + 1 == is_pdf.size())) return false;
  return is_pdf.size() >= 3 && is_pdf.size() % 2 == 1;
}

template <composable Last>
remainder_of<Last> mixture_from(const Last& last) {
  return {last};
}

template <composable Child, mix_argument... Others>
auto mixture_from(const expression& fraction, const Child& child, const Others&... others) {
  auto rest = mixture_from(others...);
  return mixture<Child, decltype(rest)>{fraction, child, std::move(rest)};
}

} // namespace fusefit::detail
