// A model's tree with its types erased: what likelihoods, generators and plots read.
#pragma once

#include <fusefit/model/detail/factored.hpp>
#include <fusefit/model/detail/requirement.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct model_node;
using model_tree = std::shared_ptr<const model_node>;

/// The logarithm of a shape's integral between two numbers.
using integral_formula = std::function<expression(double lo, double hi)>;

struct parameter_point;

/// What the NLL takes on trust, since checking it costs too much for each call. A fit checks it at its minimum. It
/// says how it is false at a point, or gives an empty text.
using claim = std::function<std::string(const parameter_point&)>;

struct model_node {
  enum class kind : std::uint8_t { shape, product, sum };

  kind type = kind::shape;
  std::string name{};
  std::string label{};                 ///< the user's name for it in plots, if any
  std::vector<observable> over{};      ///< the density is normalised over these
  std::vector<observable> given{};     ///< and conditional on these
  std::vector<expression> arguments{}; ///< of the whole subtree, as they were written
  std::vector<requirement> needs{};    ///< of the whole subtree
  std::vector<claim> claims{};         ///< of the whole subtree
  bool extended = false;
  bool may_be_negative = false;
  expression total = 1.0; ///< the density's integral: the yield, if it is extended

  // A product's children come after those that they are conditional on. A sum has a weight for each child.
  std::vector<model_tree> children{};
  std::vector<expression> weights{};

  // A shape's density is `form * exp(-log_norm)`. Without a formula for the integral it takes quadrature.
  factored form{};
  integral_formula log_integral{};
  double tolerance = default_tolerance;
  expression log_norm = 0.0;

  /// Takes on what a child brings to its parent.
  void inherit(const model_node& child) {
    append(arguments, child.arguments);
    append(needs, child.needs);
    append(claims, child.claims);
    for (const observable& x : child.given) enrol_observable(given, x);
    may_be_negative |= child.may_be_negative;
  }

  [[nodiscard]] std::vector<observable> observables() const {
    std::vector<observable> all = over;
    append(all, given);
    return all;
  }
};

/// What the larger of two factors must lie in, so that two negative densities do not cancel.
inline constexpr interval either_factor_positive{0, infinity};

/// The density of a subtree, times the exponentials that the parent hands down. Adds to `needs` what has to hold
/// for each event.
inline factored density_of(const model_node& node, std::vector<requirement>& needs,
                           std::vector<expression> handed_down = {}) {
  if (node.type == model_node::kind::shape) {
    append(handed_down, node.form.exponents);
    handed_down.push_back(-node.log_norm);
    return {node.form.factor, std::move(handed_down)};
  }
  if (node.type == model_node::kind::sum) {
    std::vector<factored> terms;
    for (std::size_t i = 0; i < node.children.size(); ++i)
      terms.emplace_back(density_of(*node.children[i], needs, handed_down)).factor *= node.weights[i];
    return mixture_of(terms);
  }
  // Shapes go first, so that a sum among the factors takes their exponents into its own exponentials.
  factored product{1.0, std::move(handed_down)};
  std::vector<expression> signed_factors;
  for (const bool shapes : {true, false})
    for (const model_tree& child : node.children) {
      if ((child->type == model_node::kind::shape) != shapes) continue;
      factored next = density_of(*child, needs, product.exponents);
      if (child->may_be_negative) signed_factors.push_back(next.factor);
      product = {product.factor * next.factor, std::move(next.exponents)};
    }
  for (std::size_t i = 1; i < signed_factors.size(); ++i) {
    needs.push_back({max(signed_factors[0], signed_factors[i]), either_factor_positive,
                     concat("two factors of ", node.name, " are negative"), false});
    signed_factors[0] = min(signed_factors[0], signed_factors[i]);
  }
  return product;
}

inline factored density_of(const model_node& node) {
  std::vector<requirement> ignored;
  return density_of(node, ignored);
}

} // namespace fusefit::detail
