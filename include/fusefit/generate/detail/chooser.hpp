#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusefit::detail {

/// Chooses an index in proportion to its weight, in constant time (Chen and Asau's guide table).
class chooser {
public:
  chooser() = default;

  /// A small table is made finer, so that the search seldom takes a step, which the processor cannot foresee.
  explicit chooser(const std::vector<double>& weights)
      : guide_(std::max(4 * weights.size(), std::min<std::size_t>(32 * weights.size(), 4096))) {
    double sum = 0;
    for (const double weight : weights) ends_.push_back(sum += weight);
    for (double& end : ends_) end /= sum;
    std::uint32_t index = 0;
    for (std::size_t i = 0; i < guide_.size(); ++i) {
      while (ends_[index] < static_cast<double>(i) / static_cast<double>(guide_.size())) ++index;
      guide_[i] = index;
    }
  }

  /// For `u` in (0, 1).
  std::size_t operator()(double u) const {
    std::size_t index =
        guide_[static_cast<std::size_t>(static_cast<std::int64_t>(u * static_cast<double>(std::ssize(guide_))))];
    while (ends_[index] < u) ++index;
    return index;
  }

  /// The chance of an index, if none before it is chosen.
  [[nodiscard]] double share_of_rest(std::size_t index) const {
    const double start = index == 0 ? 0 : ends_[index - 1];
    return ends_[index] == 1 ? 1 : (ends_[index] - start) / (1 - start);
  }

private:
  std::vector<double> ends_;
  std::vector<std::uint32_t> guide_;
};

} // namespace fusefit::detail
