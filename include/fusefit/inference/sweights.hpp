// sWeights (Pivk and Le Diberder): for each species, weights that subtract the others from any distribution in an
// observable that is independent of the fitted ones.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/model/compose.hpp>

#include <utility>
#include <vector>

namespace fusefit {

namespace detail {

struct sweight_record {
  std::vector<parameter> yields;
  std::vector<std::vector<double>> weights; ///< for each of those
};

} // namespace detail

/// The sWeights of a dataset: for each species, which its yield names, a weight for every event.
class sweight_table {
public:
  /// @private
  explicit sweight_table(detail::sweight_record record)
      : yields_(std::move(record.yields)), weights_(std::move(record.weights)) {}

  /// The species' yields, in the order of the model's terms.
  [[nodiscard]] const std::vector<parameter>& yields() const { return yields_; }

  /// A weight for each event of the dataset, in its order. It includes the event's own weight, if it has one.
  [[nodiscard]] const std::vector<double>& operator[](const parameter& yield) const;

private:
  std::vector<parameter> yields_;
  std::vector<std::vector<double>> weights_;
};

/// The sWeights of a valid fit. The model must be a sum of `yield * pdf` terms, and every yield a free parameter
/// that is neither constrained nor at a limit; otherwise a usage_error.
///
/// The shapes are held at their fitted values. The yields are refined to the last digit, since the weights of an
/// event add up to 1 only at their exact optimum.
sweight_table sweights(const any_model& model, const dataset& data, const fit_result& result);

} // namespace fusefit
