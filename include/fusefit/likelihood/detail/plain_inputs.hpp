// The values of a model's arguments, for plain evaluation. Each expression is computed as it was written.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace fusefit::detail {

/// A number for each event, or one for all.
struct plain_column {
  const double* first = nullptr;
  std::size_t stride = 0;
  std::shared_ptr<const std::vector<double>> owned{};

  plain operator[](std::size_t event) const { return first[event * stride]; }
};

class plain_inputs {
public:
  /// Throws as a likelihood of this model and these events would.
  plain_inputs(const any_model& model, const dataset& data, const std::vector<setting>& at);

  [[nodiscard]] plain_column values(const expression& formula) const;

  /// Notes whether these hold, for every event that has a weight.
  void check(const std::vector<requirement>& needs);

  [[nodiscard]] bool is_possible() const { return is_possible_; }

private:
  dataset data_;
  std::vector<parameter> parameters_;
  std::vector<double> values_;
  bool is_possible_ = true;
};

/// The observables of a product. Throws if its factors share one.
std::vector<observable> joined_apart(std::vector<observable> left, const std::vector<observable>& right);

} // namespace fusefit::detail
