// The data of a likelihood as something that could have come out otherwise. Limits need that.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/detail/math/random.hpp>
#include <fusefit/detail/util/polymorphic.hpp>
#include <fusefit/model/detail/digest.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace fusefit::detail {

/// Threads can share one.
using sample_maker = std::function<dataset(random_stream&)>;

/// A model with its *sample*: some events, the contents of some bins, or the values of some points. It makes one
/// or more terms of a likelihood, which follow each other. A point may have more parameters than it needs.
class channel : public polymorphic {
public:
  [[nodiscard]] virtual const dataset& observed() const = 0;
  [[nodiscard]] virtual bool weighted() const = 0;

  /// Random samples.
  [[nodiscard]] virtual sample_maker toys_at(const parameter_point& point) const = 0;
  /// The *Asimov sample*, which has no fluctuations: a fit of it gives back the point.
  [[nodiscard]] virtual dataset asimov_at(const parameter_point& point) const = 0;

  /// Adds the table of each of its terms, for any sample.
  virtual void add_tables(const dataset& sample, std::vector<dataset>& tables) const = 0;

  /// Adds what tells its model and method from others. Checkpoints hold that, so it must not change.
  virtual void identify(digest& identity) const = 0;
};

/// How far a channel lies from its saturated model, which has a parameter for each bin or point.
struct misfit {
  double chi_square = 0;
  std::size_t degrees = 0; ///< before any parameter is fitted
};

/// A channel of bins or points.
class binned_channel : public channel {
public:
  [[nodiscard]] virtual misfit misfit_at(const parameter_point& point) const = 0;

  /// Says which bin is expected to hold less than nothing; empty if none is.
  [[nodiscard]] virtual std::string find_negative(const parameter_point& /*point*/) const { return {}; }
};

inline void identify_sample(const dataset& sample, digest& identity) {
  for (const double* const column : sample.table().columns) identity.add_numbers({column, sample.size()});
}

} // namespace fusefit::detail
