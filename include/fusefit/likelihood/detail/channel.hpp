// The data of a likelihood as something that could have come out otherwise. Limits need that.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/detail/math/random.hpp>
#include <fusefit/detail/util/polymorphic.hpp>
#include <fusefit/model/detail/digest.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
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
  /// Whether weights keep its NLL from being a true likelihood.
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

  void add(const misfit& more) {
    chi_square += more.chi_square;
    degrees += more.degrees;
  }
};

/// A channel of bins or points as its user made it: a model of some bins, or a curve through some points.
struct binned_declaration {
  std::shared_ptr<const declaration> model{};
  std::shared_ptr<const bin_table> bins{};
  std::size_t method = 0; ///< the number of its bin_method
  expression curve{};
  expression y{};
  expression error{};
};

/// A channel of bins or points.
class binned_channel : public channel {
public:
  [[nodiscard]] virtual binned_declaration declared() const = 0;

  /// As it is defined, and then in a form that follows the χ² distribution where bins are sparse too.
  [[nodiscard]] virtual std::array<misfit, 2> misfit_at(const parameter_point& point) const = 0;

  /// Says why its method is biased by a fair share of the errors; empty if it is not.
  [[nodiscard]] virtual std::string bias() const { return {}; }

  /// Says which bin is expected to hold less than nothing; empty if none is.
  [[nodiscard]] virtual std::string find_negative(const parameter_point& /*point*/) const { return {}; }
};

inline void identify_sample(const dataset& sample, digest& identity) {
  for (const double* const column : sample.table().columns) identity.add_numbers({column, sample.size()});
}

} // namespace fusefit::detail
