// A model's density as one formula.
//
// Each node is handed the exponents of the factors beside it, and adds them to its own. So each term of a sum pays
// for one exponential, however many shapes it is the product of.
#pragma once

#include <fusefit/model/detail/tree.hpp>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// What the larger of two factors must lie in, so that two negative densities do not cancel.
inline constexpr interval either_factor_positive{0, infinity};

/// The density of one node, times the exponentials that it is handed.
class density_call {
public:
  density_call(const model_node& node, std::vector<requirement>& needs, std::vector<expression> handed_down)
      : node_(&node), needs_(&needs), product_{1.0, std::move(handed_down)} {}

  std::optional<density_call> next() {
    const std::size_t count = node_->children.size();
    if (node_->type == model_node::kind::sum)
      return turn_ < count ? std::optional<density_call>{{child(), *needs_, product_.exponents}} : std::nullopt;
    // Shapes go in a first round, so that a sum among the factors takes their exponents into its own exponentials.
    while (turn_ < 2 * count && (child().type == model_node::kind::shape) != (turn_ < count)) ++turn_;
    if (turn_ == 2 * count) return std::nullopt;
    return density_call{child(), *needs_, std::move(product_.exponents)};
  }

  void take(factored density) {
    if (node_->type == model_node::kind::sum) {
      terms_.emplace_back(std::move(density)).factor *= node_->weights[turn_];
    } else {
      if (child().may_be_negative) signed_factors_.push_back(density.factor);
      product_ = {product_.factor * density.factor, std::move(density.exponents)};
    }
    ++turn_;
  }

  factored finish() {
    if (node_->type == model_node::kind::sum) return mixture_of(terms_);
    if (node_->type == model_node::kind::shape) {
      product_.factor = node_->form.factor;
      append(product_.exponents, node_->form.exponents);
      product_.exponents.push_back(-node_->log_norm);
    }
    forbid_two_negative_factors();
    return std::move(product_);
  }

private:
  [[nodiscard]] const model_node& child() const { return *node_->children[turn_ % node_->children.size()]; }

  void forbid_two_negative_factors() {
    for (std::size_t i = 1; i < signed_factors_.size(); ++i) {
      expression& least = signed_factors_.front();
      needs_->push_back({max(least, signed_factors_[i]), either_factor_positive,
                         concat("two factors of ", node_->name, " are negative"), false});
      least = min(least, signed_factors_[i]);
    }
  }

  const model_node* node_;
  std::vector<requirement>* needs_;
  factored product_;
  std::vector<factored> terms_;
  std::vector<expression> signed_factors_;
  std::size_t turn_ = 0;
};

/// Adds to `needs` what has to hold for each event.
[[gnu::noinline]] inline factored density_of(const model_node& node, std::vector<requirement>& needs) {
  return run_nested(density_call{node, needs, {}});
}

inline factored density_of(const model_node& node) {
  std::vector<requirement> ignored;
  return density_of(node, ignored);
}

} // namespace fusefit::detail
