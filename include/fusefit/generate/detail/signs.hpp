// Which parts of a model are negative somewhere, at one point in parameter space.
#pragma once

#include <fusefit/model/detail/density.hpp>
#include <fusefit/model/detail/on_sample.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

class model_signs {
public:
  /// Children go first, so that a part with no negative weight or shape below it needs no search.
  model_signs(const model_node& root, const parameter_point& point) : point_(&point) {
    const std::vector<const model_node*> parts = parts_of(root);
    std::vector<expression> formulas;
    for (const model_node* part : parts) {
      if (places_.enrol(part) < is_safe_.size()) continue;
      is_safe_.push_back(0);
      first_size_.push_back(formulas.size());
      for (std::size_t i = 0; i < part->weights.size(); ++i)
        formulas.push_back(has_fixed_weights(*part) ? part->weights[i] * part->children[i]->total : 0.0);
    }
    sizes_ = point.evaluate(formulas);
    for (std::size_t i = parts.size(); i-- > 0;)
      is_safe_[places_.find(parts[i])] = is_plainly_positive(*parts[i]) ? 1 : 0;
  }

  /// Whether the weights of a sum are the same for all events.
  static bool has_fixed_weights(const model_node& sum) {
    for (const expression& weight : sum.weights)
      if (weight.root().has_observable) return false;
    return true;
  }

  /// The integral of each term of such a sum.
  [[nodiscard]] std::span<const double> sizes(const model_node& sum) const {
    return std::span{sizes_}.subspan(first_size_[places_.find(&sum)], sum.weights.size());
  }

  /// Where a part's density is negative, if anywhere.
  [[nodiscard]] std::optional<std::string> negative_at(const model_node& part) const {
    if (is_safe(part)) return std::nullopt;
    std::vector<requirement> signs;
    std::vector<expression> formulas{density_of(part, signs).factor};
    for (const requirement& sign : signs) formulas.push_back(sign.value);
    const event_function function{formulas, *point_, evaluation::fast};
    negative_search search = function.signs();
    for (std::size_t i = 0; i < formulas.size(); ++i)
      if (const auto at = find_negative(search, i, part, function.observables()))
        return place_text(function.observables(), *at);
    return std::nullopt;
  }

private:
  [[nodiscard]] bool is_safe(const model_node& part) const { return is_safe_[places_.find(&part)] != 0; }

  [[nodiscard]] bool is_plainly_positive(const model_node& part) const {
    if (!part.may_be_negative) return true;
    if (part.type == model_node::kind::shape) return false;
    bool positive = has_fixed_weights(part);
    for (std::size_t i = 0; i < part.children.size(); ++i) {
      const model_node& child = *part.children[i];
      positive = positive && is_safe(child) && (part.weights.empty() || sizes(part)[i] >= 0);
    }
    return positive;
  }

  const parameter_point* point_;
  numbering places_; ///< of the parts, in the next two lists
  std::vector<char> is_safe_;
  std::vector<std::size_t> first_size_;
  std::vector<double> sizes_;
};

} // namespace fusefit::detail
