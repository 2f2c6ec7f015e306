#pragma once

#include <fusefit/amplitude/coherent_sum.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/numbering.hpp>
#include <fusefit/model/detail/shape_node.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// The only coherent sum of a model that has a term of this name, and that term.
inline std::pair<const model_node*, complex_expression> find_amplitude(const any_model& model,
                                                                       std::string_view name) {
  std::pair<const model_node*, complex_expression> found;
  std::vector<std::string> names;
  for (const model_node* part : parts_of(*model.tree()))
    for (const named_amplitude& term : part->amplitudes) {
      names.push_back(concat('\'', term.name, '\''));
      if (term.name != name) continue;
      if (found.first != nullptr && found.first != part)
        throw usage_error(concat("several coherent sums of the model have a term named '", name,
                                 "': give the one that you mean"));
      found = {part, {term.real, term.imaginary}};
    }
  if (found.first == nullptr)
    throw usage_error(concat("no term is named '", name, "'; ",
                             names.empty() ? "the model has no coherent sum" : "there are ", join(names, ", ")));
  return found;
}

/// The parameters of a term from the outermost in, which puts those of its coefficient first.
inline std::vector<expression> parameters_by_depth(const complex_expression& amplitude) {
  std::vector<expression> found;
  numbering seen;
  std::vector queue{&amplitude.real(), &amplitude.imag()};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    if (queue[next]->root().parameter) found.push_back(*queue[next]);
    for (const expression& operand : queue[next]->root().operands)
      if (const std::size_t before = seen.size(); seen.enrol(&operand.root()) == before) queue.push_back(&operand);
  }
  return found;
}

} // namespace detail

FUSEFIT_INLINE pdf coherent_sum(const std::vector<observable>& observables,
                                const std::vector<amplitude_term>& terms, accuracy wanted) {
  if (observables.empty() || terms.empty())
    throw model_error("coherent_sum needs at least one observable and one term");
  detail::declaration declared{.name = "coherent_sum", .over = observables};
  complex_expression sum;
  for (const auto& [name, amplitude] : terms) {
    if (std::ranges::count(terms, name, &amplitude_term::name) > 1)
      throw model_error(detail::concat("coherent_sum: two terms are named '", name, '\''));
    declared.amplitudes.push_back({name, amplitude.real(), amplitude.imag()});
    detail::append(declared.arguments, detail::parameters_by_depth(amplitude));
    sum += amplitude;
  }
  declared.formula = {.density = norm(sum), .accuracy = wanted.relative};
  return pdf{detail::build_own_shape(std::move(declared))};
}

FUSEFIT_INLINE expression fit_fraction(const any_model& model, std::string_view term) {
  const auto [sum, amplitude] = detail::find_amplitude(model, term);
  return detail::share_of_intensity(*sum, norm(amplitude));
}

FUSEFIT_INLINE expression interference_fraction(const any_model& model, std::string_view first,
                                                std::string_view second) {
  const auto [sum, a] = detail::find_amplitude(model, first);
  const auto [other, b] = detail::find_amplitude(model, second);
  if (first == second || sum != other)
    throw usage_error(detail::concat('\'', first, "' and '", second, "' are not two terms of one coherent sum"));
  return detail::share_of_intensity(*sum, 2 * (a * conj(b)).real());
}

} // namespace fusefit
