// Seeded random models and samples in one observable, made to be hard to condense.
#pragma once

#include "support/checks.hpp"

class hard_line {
public:
  explicit hard_line(std::uint64_t seed) : random_(seed, 17), x_(random_axis()) {}

  [[nodiscard]] const ff::observable& x() const { return x_; }

  /// One to three shapes, over a background unless there is but one. Some have no yield.
  ff::any_model model() {
    if (chance(0.15)) return shape();
    std::vector<ff::extended_pdf> terms;
    for (std::uint64_t i = 0, count = 1 + random_.bits() % 3; i < count; ++i) {
      const ff::expression yield = free(chance(0.25) ? 0 : spread_over(1, 1e5), 1e3);
      terms.emplace_back(yield * shape());
    }
    const ff::expression yield = free(spread_over(1e3, 1e5));
    terms.emplace_back(yield * background());
    return ff::sum(terms);
  }

  /// Events that need not follow the model: flat, clustered, repeated, on a lattice, and on the model's landmarks.
  ff::dataset sample(std::size_t size) {
    numbers values;
    while (values.size() < size) {
      const std::size_t count =
          std::min(size - values.size(), static_cast<std::size_t>(spread_over(1, static_cast<double>(size))));
      const double centre =
          chance(0.6) && !landmarks_.empty() ? landmarks_[random_.bits() % landmarks_.size()] : place();
      const double width = span() * spread_over(1e-7, 0.3);
      const std::uint64_t kind = random_.bits() % 7;
      for (std::size_t i = 0; i < count; ++i) {
        const std::array options{centre, centre + width * random_.normal(),
                                 std::round(place() / span() * 64) * span() / 64, place()};
        if (const double value = options[std::min<std::size_t>(kind, 3)]; x_.contains(value))
          values.push_back(value);
      }
    }
    if (chance(0.3)) std::ranges::sort(values);
    return chance(0.5) ? events(x_, values) : ff::dataset{{x_, values}, ff::weights(weights(size))};
  }

  /// A change of a parameter that matters.
  [[nodiscard]] double scale_of(const ff::parameter& p) const { return scales_.at(p.name()); }

  /// Off the start, by anything from rounding to a tenth of each parameter's scale.
  numbers point_of(const ff::likelihood& like) {
    numbers point = like.start();
    const double reach = spread_over(1e-15, 0.1);
    for (std::size_t p = 0; p < point.size(); ++p)
      point[p] += reach * scale_of(like.parameters()[p]) * random_.normal();
    return point;
  }

private:
  double between(double lo, double hi) { return std::lerp(lo, hi, random_.uniform()); }
  double spread_over(double lo, double hi) { return lo * std::pow(hi / lo, random_.uniform()); }
  bool chance(double p) { return random_.uniform() < p; }
  [[nodiscard]] double span() const { return x_.max() - x_.min(); }
  double place() { return between(x_.min(), x_.max()); }

  ff::observable random_axis() {
    const double width = chance(0.7) ? between(1, 10) : spread_over(1e-12, 1e12);
    const std::array starts{0.0, width * between(0.1, 3), width * spread_over(1e-5, 1e-2),
                            width * spread_over(1e2, 1e9), -width * between(0, 2)};
    const double lo = starts[random_.bits() % starts.size()];
    const ff::observable whole{"x", lo, lo + width};
    return chance(0.15) ? whole.within({{lo, lo + 0.3 * width}, {lo + 0.55 * width, lo + width}}) : whole;
  }

  ff::parameter free(double value, double scale = 0) {
    const std::string name = "p" + std::to_string(scales_.size());
    scales_[name] = scale != 0 ? scale : std::abs(value);
    return {name, value};
  }

  ff::pdf background() {
    const std::uint64_t kind = random_.bits() % 4;
    if (kind == 0 && x_.min() > 0 && x_.min() < 3 * span()) return ff::power_law(x_, free(between(0.5, 3)));
    if (kind == 1) return ff::exponential(x_, free(between(-5, 5) / span()));
    if (kind == 2) return ff::uniform(x_);
    std::vector<ff::expression> coefficients;
    const bool is_flat = chance(0.4);
    for (std::uint64_t i = 0, count = 1 + random_.bits() % (is_flat ? 40 : 4); i < count; ++i)
      coefficients.emplace_back(free(is_flat ? 0 : between(-0.2, 0.2), 1e-3));
    return ff::chebyshev(x_, coefficients);
  }

  ff::pdf shape() {
    const double size = span() * (chance(0.3) ? spread_over(1e-6, 1e-2) : spread_over(1e-2, 0.5));
    const double centre = chance(0.2) ? std::round(place() / span() * 8) * span() / 8 : place();
    landmarks_.insert(landmarks_.end(), {centre, centre - size, centre + size});
    const ff::expression mean = free(centre, size);
    const ff::expression width = free(size);
    const ff::expression a = free(between(0.5, 2));
    const auto of_t = [&](auto formula) {
      return ff::shape(x_, [=](auto v, auto m, auto w, auto k) { return formula((v - m) / w, k); }, mean, width, a);
    };
    switch (random_.bits() % 18) {
    case 0: return ff::crystal_ball(x_, mean, width, 1.0, 1 + a);
    case 1: return ff::double_crystal_ball(x_, mean, width, a, 3.0, 1.0, 2 * a);
    case 2: return ff::bifurcated_gaussian(x_, mean, width, a * width);
    case 3: return ff::breit_wigner(x_, mean, width);
    case 4: return ff::voigtian(x_, mean, spread_over(1e-4, 30) * a * width, width);
    case 5: return ff::johnson_su(x_, mean, width, a - 1, a);
    case 6: return x_.min() > 0 ? ff::argus(x_, mean + 1e-3 * span(), 8 * (a - 1.2)) : ff::landau(x_, mean, width);
    case 7: return ff::decay(x_, spread_over(1e-2, 30) * a * width, mean, width);
    case 8: return ff::student_t(x_, mean, width, 3 * a);
    case 9: return ff::histogram(x_, {1, 3, 0, 2, 5, 1, 1, 4});
    case 10: return of_t([](auto t, auto k) { return exp(-k * abs(t)); });
    case 11: return of_t([](auto t, auto k) { return select(abs(t) < 1, k, 0.01); });
    case 12: return of_t([](auto t, auto k) { return sqrt(max(1 - t * t, 0.0)) + 1e-3 * k; });
    case 13: return of_t([](auto t, auto k) { return 1 + k + tanh(t) + erf(k * t) / 4; });
    case 14: return of_t([](auto t, auto k) { return (2 + sin(k * t)) * exp(-t * t / 8); });
    case 15: return of_t([](auto t, auto k) { return 4 + atan(t) * cos(k * asinh(t)); });
    default: return ff::gaussian(x_, mean, width);
    }
  }

  /// Equal, of both signs, partly 0, or with a few that outweigh all the rest.
  numbers weights(std::size_t size) {
    const std::uint64_t kind = random_.bits() % 4;
    numbers made;
    while (made.size() < size) {
      const std::array options{0.1, 0.3 + random_.normal(), chance(0.5) ? 0.0 : 1.0,
                               chance(1e-4) ? 1e9 : random_.uniform()};
      made.push_back(options[kind]);
    }
    return made;
  }

  random_stream random_;
  ff::observable x_;
  numbers landmarks_;
  std::map<std::string, double> scales_;
};
