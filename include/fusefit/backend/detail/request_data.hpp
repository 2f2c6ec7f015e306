#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/backend/engine.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>

namespace fusefit::detail {

/// A request's contents. Samples and their passes run in step.
struct request_data {
  const workload* samples = nullptr;
  const std::shared_ptr<const pass>* plan = nullptr;
  std::span<const double> coefficients;

  static request_data of(const request& work) { return {work.samples_, work.plan_, work.coefficients_}; }
  [[nodiscard]] request as_request() const { return {samples, plan, coefficients}; }

  [[nodiscard]] const sample_pass& pass_of(std::size_t s) const { return (*plan)->samples[s]; }

  [[nodiscard]] std::span<const double> coefficients_of(std::size_t s) const {
    return coefficients.subspan(pass_of(s).first_coefficient, pass_of(s).loop->formula->coefficients());
  }

  /// Calls `visit(s, events)` for each sample that has events in the range, numbered within the sample.
  template <std::invocable<std::size_t, event_range> Visit>
  void for_each_sample(event_range range, Visit visit) const {
    for (std::size_t s = 0; s < samples->size(); ++s) {
      const sample& here = (*samples)[s];
      const std::size_t begin = std::max(range.begin, here.first_event);
      const std::size_t end = std::min(range.end, here.first_event + here.data.size());
      if (begin < end) visit(s, event_range{begin - here.first_event, end - here.first_event});
    }
  }
};

} // namespace fusefit::detail
