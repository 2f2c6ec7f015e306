#pragma once

#include <fusefit/data/detail/ranges.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/likelihood/detail/plain_inputs.hpp>
#include <fusefit/math/detail/operation_table.hpp>
#include <fusefit/math/detail/term_list.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit::detail {

FUSEFIT_INLINE plain_inputs::plain_inputs(const any_model& model, const dataset& data,
                                          const std::vector<setting>& at)
    : data_(data), parameters_(model.parameters()), values_(values_of(parameters_, at)) {
  check_ranges(*model.tree(), data);
}

FUSEFIT_INLINE plain_column plain_inputs::values(const expression& formula) const {
  if (formula.root().observable) return {data_[as_observable(formula)].data(), 1};
  if (formula.root().has_survey)
    throw usage_error("plain_nll needs integrals in closed form, but an argument of this model takes quadrature");
  term_list terms;
  terms.add(formula);
  std::vector<double> found(terms.size());
  std::vector<const double*> sources(terms.size()); // of the leaves
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const expression& node = terms[i].node;
    if (node.root().code == op::constant) sources[i] = &node.root().number;
    if (node.root().parameter) sources[i] = &values_[place_of(parameters_, as_parameter(node))];
    if (node.root().observable) sources[i] = data_[as_observable(node)].data();
  }

  const bool varies = formula.root().has_observable;
  std::vector<double> results(varies ? data_.size() : 1);
  for (std::size_t event = 0; event < results.size(); ++event) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const term& t = terms[i].node.root();
      const auto [a, b, c] = terms[i].operands;
      found[i] = t.operands.empty() ? sources[i][t.observable ? event : 0]
                                    : apply(t.code, found[a], found[b], found[c], t.attached.table.get());
    }
    results[event] = found.back();
  }
  const auto owned = std::make_shared<const std::vector<double>>(std::move(results));
  return {owned->data(), varies ? 1U : 0U, owned};
}

FUSEFIT_INLINE void plain_inputs::check(const std::vector<requirement>& needs) {
  for (const requirement& need : needs) {
    const plain_column found = values(need.value);
    if (found.stride == 0) is_possible_ &= need.allowed.contains(found[0].value);
    for (std::size_t event = 0; event < found.stride * data_.size(); ++event)
      is_possible_ &=
          need.allowed.contains(found[event].value) || (data_.weighted() && data_.weights()[event] == 0);
  }
}

FUSEFIT_INLINE std::vector<observable> joined_apart(std::vector<observable> left,
                                                    const std::vector<observable>& right) {
  for (const observable& x : right)
    if (has_name(left, x))
      throw usage_error(
          concat("plain_nll needs integrals in closed form, but two factors share observable '", x.name(), '\''));
  append(left, right);
  return left;
}

} // namespace fusefit::detail
