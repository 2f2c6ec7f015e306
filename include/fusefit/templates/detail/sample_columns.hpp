#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/detail/observables.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

/// The columns of a sample that a template is made from.
struct sample_columns {
  std::vector<std::span<const double>> values;
  std::vector<interval> ranges;    ///< in which the sample kept its events
  std::span<const double> weights; ///< empty if all are 1

  /// Throws if the sample was cut anywhere in the `needed` box, since the template would have a hole there.
  sample_columns(const std::string& name, const dataset& sample, const std::vector<observable>& over,
                 const box& needed)
      : weights(sample.weights()) {
    for (std::size_t a = 0; a < over.size(); ++a) {
      values.push_back(sample[over[a]]);
      const observable& kept = sample.observables()[index_of_name(sample.observables(), over[a].name())];
      if (!is_within(needed[a], kept))
        throw data_error(concat(name, ": it needs events from all of [", needed[a].lo, ", ", needed[a].hi, "] in '",
                                kept.name(), "', but the sample has only ", range_text(kept)));
      ranges.push_back(span_of(kept));
    }
    if (size() == 0)
      throw data_error(concat(name, ": the sample has no events (", sample.dropped(), " were outside the range)"));
  }

  [[nodiscard]] std::size_t size() const { return values.front().size(); }
  [[nodiscard]] double weight(std::size_t event) const { return weights.empty() ? 1 : weights[event]; }
};

} // namespace fusefit::detail
