#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/shapes/renormalise.hpp>

#include <memory>
#include <utility>

namespace fusefit::detail {

FUSEFIT_INLINE declaration declare_sample(const dataset& sample) {
  const auto copy = std::make_shared<const dataset>(sample);
  sample_points points{.table = {copy, &copy->table()},
                       .names = {},
                       .columns = {},
                       .weights = sample.weighted() ? sample.weights().data() : nullptr,
                       .size = sample.size(),
                       .total_weight = sample.sum_of_weights()};
  if (!(points.total_weight > 0 && points.total_weight <= largest))
    throw data_error(concat("a Monte Carlo sample needs weights that have a positive sum, but those of its ",
                            sample.size(), " events add up to ", points.total_weight, " (", sample.dropped(),
                            " were outside the range)"));
  for (const observable& x : sample.observables()) {
    points.names.push_back(x.name());
    points.columns.push_back(sample[x].data());
  }
  return {.type = declaration::kind::sampled,
          .over = sample.observables(),
          .sample = std::make_shared<const sample_points>(std::move(points))};
}

} // namespace fusefit::detail
