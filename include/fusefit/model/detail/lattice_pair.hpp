// The quick way to a convolution's nodes: two lattices, of which one is twice as fine. Where they agree, it is
// right.
#pragma once

#include <fusefit/model/detail/line_survey.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class lattice_pair {
public:
  enum class outcome : std::uint8_t { nothing, value, all };

  /// The first three must outlive it. Its steps depend on the values alone, whichever derivatives are wanted.
  /// `floors` has for each derivative an error that would not matter.
  lattice_pair(line_survey& signal, line_survey& kernel, const derivative_list& list, interval range,
               double accuracy, std::vector<double> floors)
      : list_(&list), what_{std::ref(signal), std::ref(kernel), list.product_rule(), range, kernel.panels()},
        accuracy_(accuracy), floors_(std::move(floors)), coarse_results_(list.entries().size()),
        sizes_(list.entries().size()) {
    if (signal.panels().empty() || kernel.panels().empty()) return;
    std::vector<double> landmarks;
    for (const panel& p : signal.panels()) landmarks.push_back(inside_of(p.side));
    const function_values there = signal(landmarks);
    const bool follows_cuts =
        there.size() == 1 || !kernel.has_moving_cuts() || joins_smoothly(kernel) || add_boundaries(kernel);
    if (!choose_step(landmarks, there.front())) return;
    has_derivatives_ = follows_cuts;
    for (std::size_t k = 1; k < there.size(); ++k)
      has_derivatives_ = has_derivatives_ && lattices_.back().shows(k, landmarks, there[k], slope_accuracy);
  }

  lattice_pair(const lattice_pair&) = delete;
  lattice_pair(lattice_pair&&) = delete;
  lattice_pair& operator=(const lattice_pair&) = delete;
  lattice_pair& operator=(lattice_pair&&) = delete;
  ~lattice_pair() = default;

  /// Writes the logarithm at x and its derivatives, and says which of them hold.
  outcome at(double x, std::span<double> results) {
    if (lattices_.empty()) return outcome::nothing;
    lattices_.end()[-2].at(x, coarse_results_);
    lattices_.back().at(x, results);
    if (!(lattices_.back().resolves(results.front()) &&
          std::abs(results.front() - coarse_results_.front()) <= accuracy_ * results.front()))
      return outcome::nothing;
    list_->take_logarithm(results);
    list_->take_logarithm(coarse_results_);
    bool agree = has_derivatives_;
    for (std::size_t k = 1; k < results.size(); ++k)
      agree &= std::abs(results[k] - coarse_results_[k]) <=
               floors_[k - 1] + slope_accuracy * (sizes_[k] = max(sizes_[k], std::abs(results[k])));
    return agree ? outcome::all : outcome::value;
  }

private:
  static constexpr double slope_accuracy = 1e-8;
  static constexpr double most_points = 16384;

  /// Halves the step until two lattices agree at some even places. Without such a step they are given up.
  bool choose_step(std::span<const double> landmarks, std::span<const double> heights) {
    constexpr int probes = 8;
    const double reach = what_.range.width() + what_.panels.back().side.hi - what_.panels.front().side.lo;
    std::vector<double> results(coarse_results_.size());
    for (double step = reach / 256; step * most_points >= reach; step /= 2) {
      lattices_.emplace_back(what_, step);
      if (lattices_.size() == 1) continue;
      bool agree = lattices_.end()[-2].shows(0, landmarks, heights, 10 * accuracy_);
      for (int i = 0; i <= probes && agree; ++i)
        agree = at(std::lerp(what_.range.lo, what_.range.hi, i / double{probes}), results) != outcome::nothing ||
                !lattices_.back().resolves(results.front());
      if (agree) return true;
    }
    lattices_.clear();
    return false;
  }

  /// It fails for a kernel that has a root at a cut which moves.
  bool add_boundaries(line_survey& kernel) {
    std::optional<boundary_terms> found = kernel.boundaries();
    if (found) what_.boundaries = std::move(*found);
    return found.has_value();
  }

  /// If the kernel and its slopes never jump, the derivatives have no boundary terms.
  [[nodiscard]] bool joins_smoothly(line_survey& kernel) const {
    std::vector<double> ends;
    for (const panel& p : what_.panels) append(ends, {just_inside(p.side).lo, just_inside(p.side).hi});
    const function_values values = kernel(ends);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (values[k].empty() || list_->entries()[k].size() == 2) continue;
      const auto [least, most] = std::ranges::minmax(values[k]);
      for (std::size_t i = 2; i < ends.size(); i += 2)
        if (!(std::abs(values[k][i] - values[k][i - 1]) <= slope_accuracy * max(most, -least))) return false;
    }
    return true;
  }

  const derivative_list* list_;
  lattice_convolution::problem what_;
  double accuracy_;
  std::vector<double> floors_;
  std::vector<lattice_convolution> lattices_; ///< the finest is the last
  bool has_derivatives_ = false;
  std::vector<double> coarse_results_;
  std::vector<double> sizes_; ///< the largest so far of each derivative
};

} // namespace fusefit::detail
