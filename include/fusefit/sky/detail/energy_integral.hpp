// Integrals over energy of a spectral shape times a weight, such as an exposure.
#pragma once

#include <fusefit/model/detail/factored.hpp>
#include <fusefit/sky/detail/band.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A function of the energy in a band, which is smooth between its knots.
struct weighting {
  interval band;
  std::vector<double> knots{};
  std::function<double(double)> at = [](double) { return 1.0; };
};

/// A weighting, tabulated for integrals.
class energy_weight {
public:
  explicit energy_weight(const weighting& given)
      : rule_(energy_rule(given.band, given.knots)), energies_(knots_in(given.band, given.knots)) {
    const auto& weight = given.at;
    for (const double energy : energies_) values_.push_back(weight(energy));
    for (auto& [energy, size] : rule_) {
      const std::size_t k = find_bin(energies_, energy);
      const double chord = values_[k] + slope(k) * std::log(energy / energies_[k]);
      const double value = weight(energy);
      if (std::abs(value - chord) > 1e-13 * std::abs(value)) bend_.push_back({energy, size * (value - chord)});
      size *= at_rule_.emplace_back(value);
    }
  }

  /// ∫ weight exp(log_shape(ln E)) dE by the fixed rule, which suits any gentle shape.
  template <std::invocable<double> LogShape>
  [[nodiscard]] expression by_rule(const LogShape& log_shape) const {
    return sum_over(rule_, log_shape);
  }

  /// The same for a shape with a kink at ln E = `kink`, which parameters may move. Each panel of the rule is cut
  /// there, and the weight follows the polynomial through its points.
  template <std::invocable<expression> LogShape>
  [[nodiscard]] expression around_kink(const expression& kink, const LogShape& log_shape) const {
    static const std::vector<quadrature_point> unit = gauss_legendre(points_in_panel, 0, 1);
    std::vector<expression> terms;
    for (std::size_t first = 0; first < rule_.size(); first += unit.size()) {
      const double length = std::log(rule_[first + 1].x / rule_[first].x) / (unit[1].x - unit[0].x);
      const double start = std::log(rule_[first].x) - length * unit[0].x;
      std::array<double, points_in_panel> newton{};
      std::copy_n(&at_rule_[first], newton.size(), newton.begin());
      for (std::size_t order = 1; order < newton.size(); ++order)
        for (std::size_t i = newton.size(); i-- > order;)
          newton[i] = (newton[i] - newton[i - 1]) / (unit[i].x - unit[i - order].x);
      const expression cut = min(max((kink - start) / length, 0.0), 1.0);
      for (const auto& [from, width] : {std::pair<expression, expression>{0.0, cut}, {cut, 1 - cut}})
        for (const auto [x, size] : unit) {
          const expression along = from + width * x;
          expression weight = 0.0;
          for (std::size_t i = newton.size(); i-- > 0;) weight = newton[i] + weight * (along - unit[i].x);
          const expression t = start + length * along;
          terms.push_back(length * size * width * weight * exp(t + log_shape(t)));
        }
    }
    return pairwise_sum(terms);
  }

  /// ∫ weight (E / E0)^power dE, for any power. A steep one falls between the points of the rule, and is integrated
  /// by parts instead. That is exact for the weight's chords in ln E, and leaves the rule only their bend.
  [[nodiscard]] factored of_power(const expression& power, double log_pivot) const {
    const expression rate = power + 1;
    const expression top = select(rate < 0, std::log(energies_.front()), std::log(energies_.back()));
    const auto height = [&](std::size_t k) { return exp(rate * (std::log(energies_[k]) - top)); };
    const std::size_t last = energies_.size() - 1;
    std::vector<expression> turns;
    for (std::size_t k = 0; k <= last; ++k)
      turns.push_back(((k < last ? slope(k) : 0) - (k > 0 ? slope(k - 1) : 0)) * height(k));
    const expression steep =
        (values_.back() * height(last) - values_.front() * height(0) + pairwise_sum(turns) / rate) / rate +
        sum_over(bend_, [&](double t) { return rate * (t - top) - t; });
    const condition gentle = abs(rate) < 4;
    return {select(gentle, by_rule([&](double t) { return power * (t - log_pivot); }), steep),
            {select(gentle, 0.0, power * (top - log_pivot) + top)}};
  }

private:
  [[nodiscard]] double slope(std::size_t k) const {
    return (values_[k + 1] - values_[k]) / std::log(energies_[k + 1] / energies_[k]);
  }

  template <std::invocable<double> LogShape>
  static expression sum_over(const std::vector<quadrature_point>& rule, const LogShape& log_shape) {
    std::vector<expression> terms;
    terms.reserve(rule.size());
    for (const auto [energy, weight] : rule) terms.push_back(weight * exp(log_shape(std::log(energy))));
    return pairwise_sum(terms);
  }

  std::vector<quadrature_point> rule_; ///< with the weight in its own
  std::vector<quadrature_point> bend_; ///< with what the weight has beyond its chords
  std::vector<double> energies_;       ///< the band's ends, and the knots between them
  std::vector<double> values_;         ///< of the weight at those
  std::vector<double> at_rule_;        ///< and at the points of the rule
};

} // namespace fusefit::detail
