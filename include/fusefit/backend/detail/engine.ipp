#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/backend/detail/scalar_loop.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/text.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace fusefit {
namespace detail {

inline void add_event_by_event(const request_data& data, std::size_t s, event_range range,
                               std::span<compensated> sums) {
  const auto& loop = data.plan->samples[s].loop->compiled<scalar_loop>();
  const tape& steps = loop.steps();
  thread_local std::vector<double> values;
  values = steps.initial();
  steps.set_inputs(values, coefficients_of(data, s));
  for (std::size_t event = range.begin; event < range.end; ++event) {
    steps.set_event(values, (*data.samples)[s].columns, event);
    steps.run(values);
    std::size_t total = 0;
    loop.for_each_total([&](std::size_t a) { sums[total++] += values[a]; },
                        [&](std::size_t a, std::size_t b) { sums[total++] += values[a] * values[b]; });
  }
}

} // namespace detail

FUSEFIT_INLINE std::size_t request::events() const { return detail::events_in(*data_.samples); }
FUSEFIT_INLINE std::size_t request::totals() const { return data_.plan->totals; }

FUSEFIT_INLINE void request::evaluate(event_range range, std::span<compensated> sums) const {
  if (range.begin > range.end || range.end > events() || sums.size() != totals())
    throw usage_error(
        detail::concat("request::evaluate takes a range within ", events(), " events, and ", totals(), " sums"));
  detail::for_each_sample(data_, range, [&](std::size_t s, event_range own) {
    detail::add_event_by_event(data_, s, own, sums.subspan(data_.plan->samples[s].first_total));
  });
}

} // namespace fusefit
