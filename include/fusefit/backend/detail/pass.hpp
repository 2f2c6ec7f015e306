// What a backend is asked to do, as the built-in ones see it: a pass runs one event loop over each sample.
#pragma once

#include <fusefit/backend/detail/event_loop.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace fusefit::detail {

/// One table's events within a backend's workload, which numbers the events of its samples in one sequence.
struct sample {
  std::size_t size = 0;
  std::vector<const double*> columns; ///< in the formula's order
  std::size_t first_event = 0;
};

using workload = std::vector<sample>;

inline std::size_t events_in(const workload& samples) {
  return samples.empty() ? 0 : samples.back().first_event + samples.back().size;
}

/// Those of a range of the workload that are the sample's, numbered from its own first event. There may be none.
inline event_range own_events(const sample& events, event_range range) {
  const auto own = [&](std::size_t event) {
    return std::clamp(event, events.first_event, events.first_event + events.size) - events.first_event;
  };
  return {own(range.begin), own(range.end)};
}

/// Calls `visit(s, events)` for each sample that has events in the range, numbered within the sample.
template <std::invocable<std::size_t, event_range> Visit>
void for_each_sample(const request_data& data, event_range range, Visit visit) {
  for (std::size_t s = 0; s < data.samples->size(); ++s)
    if (const event_range own = own_events((*data.samples)[s], range); own.begin < own.end) visit(s, own);
}

/// What a pass does with one sample, and where its coefficients and totals lie among those of all.
struct sample_pass {
  std::shared_ptr<const event_loop> loop;
  std::size_t first_coefficient = 0;
  std::size_t first_total = 0;
};

struct pass {
  std::vector<sample_pass> samples;
  std::size_t totals = 0;
};

inline std::span<const double> coefficients_of(const request_data& data, std::size_t s) {
  const sample_pass& part = data.plan->samples[s];
  return data.coefficients.subspan(part.first_coefficient, part.loop->formula->coefficients());
}

} // namespace fusefit::detail
