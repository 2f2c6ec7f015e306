// The likelihood of one flux f, with all else held:  ln L = Σ ln(f + r_i) - f n.
//
// A flux of 1 predicts n photons. The ratio r_i is the flux at which the source would be as likely to have sent
// photon i as all the others together.
#pragma once

#include <fusefit/searches/detail/roots.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <span>

namespace fusefit::detail {

class one_flux {
public:
  /// The ratios must be 0 or more.
  one_flux(std::span<const double> ratios, double predicted) : predicted_(predicted) {
    const Eigen::Map<const Eigen::ArrayXd> all{ratios.data(), std::ssize(ratios)};
    // The inverse of Σ 1 / (f + r) is concave, so Newton's steps on it rise to the root and never pass it.
    best_ = static_cast<double>(std::ranges::count(ratios, 0.0)) / predicted_;
    is_needed_ = best_ > 0;
    for (int step = 0; step < 100; ++step) {
      slopes_ = (best_ + all).inverse();
      const double sum = slopes_.sum();
      if (!(sum > predicted_ * (1 + 1e-8))) break;
      best_ += (sum / predicted_ - 1) * sum / slopes_.square().sum();
    }
  }

  /// The likeliest that is 0 or more.
  [[nodiscard]] double best() const { return best_; }

  [[nodiscard]] double test_statistic() const {
    if (is_needed_) return infinity;
    return best_ == 0 ? 0 : 2 * rise_at(0);
  }

  /// The flux above the best at which twice the NLL has risen by the square of `sigmas`.
  [[nodiscard]] double above(double sigmas) const {
    return rise_to(sigmas, [&](double flux) { return sigmas_at(flux); }, {best_, infinity}, one_error());
  }

  /// The same below it, or 0.
  [[nodiscard]] double below(double sigmas) const {
    if (test_statistic() <= sigmas * sigmas) return 0;
    const auto at = [&](double less) { return std::min(sigmas_at(best_ - less), 1e3 * sigmas); };
    return best_ - rise_to(sigmas, at, {0, best_}, one_error() / 2);
  }

private:
  /// Of the NLL, above its minimum.
  [[nodiscard]] double rise_at(double flux) const {
    const auto factors = (1 + (flux - best_) * slopes_).max(0.0);
    const Eigen::Index quarter = factors.size() / 4; // four of them share a logarithm
    const auto part = [&](Eigen::Index k) { return factors.segment(k * quarter, quarter); };
    const double lost =
        (part(0) * part(1) * part(2) * part(3)).log().sum() + factors.tail(factors.size() % 4).log().sum();
    return std::max(0.0, (flux - best_) * predicted_ - lost);
  }

  [[nodiscard]] double sigmas_at(double flux) const { return std::sqrt(2 * rise_at(flux)); }
  [[nodiscard]] double one_error() const { return std::sqrt(1 + best_ * predicted_) / predicted_; }

  Eigen::ArrayXd slopes_; ///< of ln(f + r), at the best flux
  double predicted_;
  double best_ = 0;
  bool is_needed_ = false; ///< some photon has no other source
};

} // namespace fusefit::detail
