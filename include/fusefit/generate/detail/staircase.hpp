// The steps that lie under a density in one observable. They hold nearly all of it, and an event under them takes
// no formula. Only the few others need rejection.
#pragma once

#include <fusefit/detail/math/random.hpp>
#include <fusefit/generate/detail/chooser.hpp>
#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusefit::detail {

class staircase {
public:
  staircase() = default;

  /// On each side, a density of integral 1 lies between the floor and the height. Each step is lowered to hold a
  /// whole number of equal shares, so that choosing one takes no search.
  staircase(const std::vector<interval>& sides, const std::vector<double>& floors,
            const std::vector<double>& heights) {
    std::vector<double> over;
    for (std::uint32_t i = 0; i < sides.size(); ++i) {
      const double count = std::floor(floors[i] * sides[i].width() / share);
      owners_.insert(owners_.end(), static_cast<std::size_t>(count), i);
      steps_.push_back({sides[i], {count > 0 ? count * share / sides[i].width() : 0, heights[i]}});
      over.push_back(steps_.back().density.width() * sides[i].width());
    }
    choose_over_ = chooser{over};
  }

  /// The share of the events that lie under the steps.
  [[nodiscard]] double mass() const { return share * static_cast<double>(owners_.size()); }

  void fill(random_stream& random, double* column, std::span<const std::size_t> rows) const {
    random_stream own = random; // a copy can stay in registers
    const auto shares = static_cast<double>(owners_.size());
    for (const std::size_t row : rows) {
      const interval side = steps_[owners_[static_cast<std::uint32_t>(own.uniform() * shares)]].side;
      column[row] = std::min(side.hi, side.lo + side.width() * own.uniform());
    }
    random = own;
  }

  /// As envelope::propose, for the events above the steps.
  double propose(random_stream& random, std::span<double* const> columns, std::size_t row) const {
    const step& chosen = steps_[choose_over_(random.uniform())];
    columns.front()[row] = std::lerp(chosen.side.lo, chosen.side.hi, random.uniform());
    return std::lerp(chosen.density.lo, chosen.density.hi, random.uniform());
  }

private:
  static constexpr double share = 1.0 / 4096;

  struct step {
    interval side;
    interval density;
  };

  std::vector<step> steps_;
  std::vector<std::uint32_t> owners_; ///< the step of each share
  chooser choose_over_;
};

} // namespace fusefit::detail
