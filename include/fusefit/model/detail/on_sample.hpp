// Models that are normalised on a sample, at that sample's events.
#pragma once

#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace fusefit::detail {

/// Checks look at no more events of a sample than this.
inline constexpr std::size_t most_checked_events = 8192;

/// The i-th of `count` events that are spread over a sample. The steps are uneven, as those of a grid are not.
inline std::size_t spread_event(const sample_points& sample, std::size_t i, std::size_t count) {
  const std::size_t first = i * sample.size / count;
  return first + scramble(i) % std::max<std::size_t>((i + 1) * sample.size / count - first, 1);
}

/// Values for some observables of a model: events of their sample where they have one, and else any in their range.
inline row_table rows_to_check(const model_node& model, const std::vector<observable>& observables,
                               std::size_t count) {
  row_table rows{observables, std::vector(observables.size(), std::vector<double>(count)), count};
  for (std::size_t c = 0; c < observables.size(); ++c) {
    const model_node* const shape = sampled_shape_of(model, observables[c]);
    const double* const values = shape != nullptr ? column_of_sample(*shape->sample, observables[c]) : nullptr;
    for (std::size_t i = 0; i < count; ++i)
      rows.columns[c][i] =
          shape != nullptr ? values[spread_event(*shape->sample, i, count)] : probe_point(observables, i)[c];
  }
  return rows;
}

/// Where a formula in some observables of a model is negative. A model with a sample is a density only where that
/// has events, so it is searched there.
inline std::optional<std::vector<double>> find_negative(negative_search& search, std::size_t formula,
                                                        const model_node& model,
                                                        const std::vector<observable>& observables) {
  if (!model.has_sample) return search.within(formula, windows_of(observables));
  box whole;
  for (const observable& x : observables) whole.push_back(span_of(x));
  if (search.is_clear(formula, whole)) return std::nullopt;
  return search.among(formula, rows_to_check(model, observables, most_checked_events).columns);
}

/// How many events drawn from a shape itself would say as much as its sample does: (Σ w f)² / Σ (w f)².
inline double effective_sample_size(const model_node& shape, const parameter_point& point) {
  const sample_points& sample = *shape.sample;
  const std::size_t count = std::min(sample.size, most_checked_events);
  const std::vector<double> values = event_function{{shape.form.value()}, point, evaluation::careful}(
                                         rows_to_check(shape, shape.observables(), count), count)
                                         .front();
  const double top = std::max(std::ranges::max(values), smallest);
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double term = values[i] / top * sample.weight(spread_event(sample, i, count));
    sum += term;
    squares += term * term;
  }
  return std::max(1.0, sum * sum / squares * static_cast<double>(sample.size) / static_cast<double>(count));
}

} // namespace fusefit::detail
