#pragma once

#include <fusefit/math/interval.hpp>
#include <fusefit/model/detail/parameters.hpp>

#include <string>
#include <utility>

namespace fusefit::detail {

/// Something that must hold at any possible point. Where it fails, `nll()` is infinite and `explain` quotes it.
struct requirement {
  expression value;
  interval allowed;
  std::string rule;
  bool shows_value = true;
  bool has_kinks = false; ///< the density is not smooth in this value, as a morph is at its templates

  [[nodiscard]] std::string complaint(double found) const {
    std::string text = shows_value ? concat(rule, ", but is ", found) : rule;
    if (const auto involved = parameters_of({value}); !involved.empty() && involved.size() <= 12)
      text += concat(involved.size() == 1 ? " (parameter " : " (parameters ", quoted_names(involved), ')');
    return text;
  }
};

inline requirement positive(const expression& value, const std::string& what) {
  return {value, {smallest, largest}, what + " must be above 0"};
}

inline requirement not_negative(const expression& value, const std::string& what) {
  return {value, {0, largest}, what + " must be 0 or more"};
}

inline requirement finite(const expression& value, std::string otherwise) {
  return {value, {-largest, largest}, std::move(otherwise), false};
}

} // namespace fusefit::detail
