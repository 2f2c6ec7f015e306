#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/detail/shape_node.hpp>
#include <fusefit/shapes/b_decay.hpp>
#include <fusefit/shapes/detail/decay_modes.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

inline std::vector<requirement> requirements_of(const decay_rate& rate, const resolution& blur) {
  std::vector needs{positive(rate.tau, "tau"),
                    positive(2 / rate.tau - abs(rate.delta_gamma), "2 / tau - |delta_gamma|")};
  for (const resolution::part& part : blur.parts())
    if (!is_zero(part.sigma)) needs.push_back(positive(part.sigma, "the resolution's sigma"));
  return needs;
}

inline declaration declare_decay(const std::vector<observable>& over, const decay_rate& rate,
                                 const resolution& blur) {
  constexpr std::array names{"b_decay", "negative_b_decay", "two_sided_b_decay"};
  declaration declared{
      .name = names[static_cast<std::size_t>(rate.sides)],
      .over = over,
      .arguments = {rate.tau, rate.delta_gamma, rate.delta_m, rate.cosh, rate.sinh, rate.cos, rate.sin}};
  for (const auto& [share, bias, sigma] : blur.parts()) append(declared.arguments, {share, bias, sigma});
  return declared;
}

/// The terms of a mode's integral, summed over some categories. Where only its coefficients have them, those are
/// summed first, and so a wave that cancels between two tags costs nothing.
inline std::vector<factored> summed_integral(decay_mode mode, const std::vector<observable>& categories, double lo,
                                             double hi) {
  if (!overlap(observables_of({mode.tau, mode.frequency, mode.bias, mode.sigma}), categories)) {
    for (expression* coefficient : {&mode.c, &mode.s})
      *coefficient = summed_over({*coefficient}, categories).factor;
    return mode.integral(lo, hi);
  }
  std::vector<factored> terms = mode.integral(lo, hi);
  for (factored& term : terms) term = summed_over(term, categories);
  return terms;
}

inline integral_formula integral_of_modes(std::vector<decay_mode> modes, std::vector<observable> categories) {
  return [modes = std::move(modes), categories = std::move(categories)](double lo, double hi) {
    std::vector<factored> terms;
    for (const decay_mode& mode : modes) append(terms, summed_integral(mode, categories, lo, hi));
    return log_of_sum(terms);
  };
}

} // namespace detail

FUSEFIT_INLINE resolution::resolution(const expression& fraction, const resolution& first, const resolution& rest) {
  for (const auto& [share, bias, sigma] : first.parts_) parts_.push_back({fraction * share, bias, sigma});
  for (const auto& [share, bias, sigma] : rest.parts_) parts_.push_back({(1 - fraction) * share, bias, sigma});
}

FUSEFIT_INLINE pdf b_decay(const std::vector<observable>& time_and_others, const decay_rate& rate,
                           const resolution& blur) {
  using namespace detail;
  if (time_and_others.empty() || is_category(time_and_others.front()))
    throw model_error("b_decay: the first of its observables must be the time");
  const observable& time = time_and_others.front();
  const std::vector<observable> others(time_and_others.begin() + 1, time_and_others.end());
  declaration declared = declare_decay(time_and_others, rate, blur);
  model_node shape = shape_node(declared, declared.arguments, others);

  const std::vector<decay_mode> modes = modes_of(rate, blur);
  if (modes.empty()) throw model_error(shape.name + ": all its terms are 0");
  std::vector<factored> terms;
  terms.reserve(modes.size());
  for (const decay_mode& mode : modes) terms.push_back(mode.density(time));
  shape.form = mixture_of(terms);
  shape.may_be_negative = std::ranges::any_of(modes, [](const decay_mode& mode) {
    return !is_zero(mode.frequency) || constant_value(mode.c).value_or(-1) < 0;
  });
  if (only_categories(others).size() == others.size()) shape.log_integral = integral_of_modes(modes, others);
  add_needs(shape, requirements_of(rate, blur));
  return pdf{built_model{std::make_shared<const declaration>(std::move(declared)), normalised(std::move(shape))}};
}

FUSEFIT_INLINE pdf b_decay(const observable& time, const decay_rate& rate, const resolution& blur) {
  return b_decay(std::vector{time}, rate, blur);
}

} // namespace fusefit
