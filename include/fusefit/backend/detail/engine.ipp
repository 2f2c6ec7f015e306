#pragma once

#include <fusefit/backend/detail/request_data.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/detail/util/linkage.hpp>

#include <cstddef>
#include <span>
#include <vector>

namespace fusefit {
namespace detail {

inline void add_event_by_event(const request_data& data, std::size_t s, event_range range,
                               std::span<compensated> sums) {
  const event_loop& loop = *data.pass_of(s).loop;
  const tape& formulas = loop.scalar;
  thread_local std::vector<double> values;
  values = formulas.initial();
  formulas.set_inputs(values, data.coefficients_of(s));
  const auto output = [&](std::size_t i) { return values[formulas.outputs()[i]]; };
  const std::size_t scores = (formulas.outputs().size() - loop.sums) / 2;
  for (std::size_t event = range.begin; event < range.end; ++event) {
    formulas.set_event(values, (*data.samples)[s].columns, event);
    formulas.run(values);
    std::size_t total = 0;
    for (; total < loop.sums; ++total) sums[total] += output(total);
    for (std::size_t i = 0; i < scores; ++i)
      for (std::size_t j = 0; j <= i; ++j) sums[total++] += output(loop.sums + i) * output(loop.sums + scores + j);
  }
}

} // namespace detail

FUSEFIT_INLINE std::size_t request::events() const { return detail::events_in(*samples_); }
FUSEFIT_INLINE std::size_t request::totals() const { return (*plan_)->totals; }

FUSEFIT_INLINE void request::evaluate(event_range range, std::span<compensated> sums) const {
  if (range.begin > range.end || range.end > events() || sums.size() != totals())
    throw usage_error(
        detail::concat("request::evaluate takes a range within ", events(), " events, and ", totals(), " sums"));
  const auto data = detail::request_data::of(*this);
  data.for_each_sample(range, [&](std::size_t s, event_range own) {
    detail::add_event_by_event(data, s, own, sums.subspan(data.pass_of(s).first_total));
  });
}

} // namespace fusefit
