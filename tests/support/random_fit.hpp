// Seeded random fits: any shape, alone or over a background, with few events or many, at any scale.
#pragma once

#include "support/brute_force.hpp"

/// A shape on [1, 3] times a scale, as the library has it and as a plain formula at scale 1.
struct shape_family {
  struct argument {
    ff::interval limits;
    int dimension = 0; ///< the power of the scale that it goes with
  };

  using arguments = std::vector<ff::expression>;

  std::string name;
  std::vector<argument> declared;
  std::function<ff::pdf(const ff::observable&, const arguments&)> make;
  std::function<double(double, const numbers&)> formula;
  std::function<numbers(const numbers&)> breaks = [](const numbers& p) { return numbers{p[0]}; };
};

inline std::vector<shape_family> shape_families() {
  using std::exp, std::pow;
  constexpr shape_family::argument place{{1.3, 2.7}, 1};
  constexpr shape_family::argument width{{0.05, 0.8}, 1};
  constexpr shape_family::argument slope{{-4, 4}, -1};
  constexpr shape_family::argument alpha{{0.5, 3}};
  constexpr shape_family::argument power{{1, 10}};
  const auto smooth = [](const numbers&) { return numbers{}; };
  const auto bell = [](double t) { return exp(-t * t / 2); };
  const auto tailed = [=](double t, double a, double n) {
    return t < a ? bell(t) : bell(a) * pow(1 + a / n * (t - a), -n);
  };
  const auto argus = [](double x, double m0, double c, double p) {
    return x < m0 ? x * pow(1 - x * x / (m0 * m0), p) * exp(c * (1 - x * x / (m0 * m0))) : 0;
  };
  const auto smeared = [](double t, double tau, double sigma) {
    return exp(pow(sigma / tau, 2) / 2 - t / tau) * std::erfc((sigma / tau - t / sigma) / std::sqrt(2));
  };
  const auto voigt = [](double x, const numbers& p) { // the Fourier integral of the convolution
    return simpson([&](double k) { return std::cos(k * (x - p[0])) * exp(-p[1] * k / 2 - pow(p[2] * k, 2) / 2); },
                   0, 8 / p[2], 3000);
  };
  using X = const ff::observable&;
  using A = const shape_family::arguments&;
  using P = const numbers&;
  // clang-format off
  return {
    {"uniform", {}, [](X x, A) { return ff::uniform(x); }, [](double, P) { return 1.0; }, smooth},
    {"gaussian", {place, width}, [](X x, A a) { return ff::gaussian(x, a[0], a[1]); },
     [=](double x, P p) { return bell((x - p[0]) / p[1]); }},
    {"bifurcated_gaussian", {place, width, width}, [](X x, A a) { return ff::bifurcated_gaussian(x, a[0], a[1], a[2]); },
     [=](double x, P p) { return bell((x - p[0]) / p[x < p[0] ? 1 : 2]); }},
    {"exponential", {slope}, [](X x, A a) { return ff::exponential(x, a[0]); },
     [](double x, P p) { return exp(p[0] * x); }, smooth},
    {"power_law", {{{-3, 6}}}, [](X x, A a) { return ff::power_law(x, a[0]); },
     [](double x, P p) { return pow(x, -p[0]); }, smooth},
    {"polynomial", {{{-1.0 / 3, 2}, -1}, {{0, 1}, -2}}, [](X x, A a) { return ff::polynomial(x, a); },
     [](double x, P p) { return 1 + p[0] * x + p[1] * x * x; }, smooth},
    {"chebyshev", {{{-0.6, 0.6}}, {{-0.4, 0.4}}}, [](X x, A a) { return ff::chebyshev(x, a); },
     [](double x, P p) { return 1 + p[0] * (x - 2) + p[1] * (2 * pow(x - 2, 2) - 1); }, smooth},
    {"bernstein", {{{0, 4}}, {{0, 4}}}, [](X x, A a) { return ff::bernstein(x, 1.0, a[0], a[1]); },
     [](double x, P p) { return pow(3 - x, 2) + 2 * p[0] * (x - 1) * (3 - x) + p[1] * pow(x - 1, 2); }, smooth},
    {"argus", {{{2.5, 3.3}, 1}, {{-8, 2}}}, [](X x, A a) { return ff::argus(x, a[0], a[1]); },
     [=](double x, P p) { return argus(x, p[0], p[1], 0.5); }},
    {"argus with a power", {{{-8, 2}}, {{0.3, 2}}}, [](X x, A a) { return ff::argus(x, x.max(), a[0], a[1]); },
     [=](double x, P p) { return argus(x, 3, p[0], p[1]); }, smooth},
    {"crystal_ball", {place, width, alpha, power}, [](X x, A a) { return ff::crystal_ball(x, a[0], a[1], a[2], a[3]); },
     [=](double x, P p) { return tailed((p[0] - x) / p[1], p[2], p[3]); },
     [](P p) { return numbers{p[0], p[0] - p[1] * p[2]}; }},
    {"double_crystal_ball", {place, width, alpha, power, alpha},
     [](X x, A a) { return ff::double_crystal_ball(x, a[0], a[1], a[2], a[3], a[4], 3.0); },
     [=](double x, P p) { return x < p[0] ? tailed((p[0] - x) / p[1], p[2], p[3]) : tailed((x - p[0]) / p[1], p[4], 3); },
     [](P p) { return numbers{p[0], p[0] - p[1] * p[2], p[0] + p[1] * p[4]}; }},
    {"breit_wigner", {place, width}, [](X x, A a) { return ff::breit_wigner(x, a[0], a[1]); },
     [](double x, P p) { return 1 / (pow(x - p[0], 2) + p[1] * p[1] / 4); }},
    {"voigtian", {place, {{0, 0.6}, 1}, {{0.2, 0.6}, 1}}, [](X x, A a) { return ff::voigtian(x, a[0], a[1], a[2]); }, voigt},
    {"johnson_su", {place, width, {{-1, 1}}, {{0.7, 3}}}, [](X x, A a) { return ff::johnson_su(x, a[0], a[1], a[2], a[3]); },
     [=](double x, P p) { return bell(p[2] + p[3] * std::asinh((x - p[0]) / p[1])) / std::hypot(1, (x - p[0]) / p[1]); }},
    {"decay", {{{1.2, 1.8}, 1}, {{0.1, 2}, 1}, {{0.05, 0.4}, 1}}, [](X x, A a) { return ff::decay(x, a[1], a[0], a[2]); },
     [=](double x, P p) { return smeared(x - p[0], p[1], p[2]); }},
    {"histogram", {}, [](X x, A) { return ff::histogram(x, {1, 6, 0, 2}); },
     [](double x, P) { return x < 1.5 ? 1 : (x < 2 ? 6 : (x < 2.5 ? 0 : 2)); }, [](P) { return numbers{1.5, 2, 2.5}; }},
    {"product", {place, width, slope},
     [](X x, A a) -> ff::pdf { return ff::mix(0.6, ff::gaussian(x, a[0], a[1]), ff::uniform(x)) * ff::exponential(x, a[2]); },
     [=](double x, P p) {
       const double norm = p[1] * std::sqrt(2 * pi) * (normal_below((3 - p[0]) / p[1]) - normal_below((1 - p[0]) / p[1]));
       return (0.6 * bell((x - p[0]) / p[1]) / norm + 0.2) * exp(p[2] * x);
     }},
    {"turn-on", {place, {{0.02, 0.4}, 1}},
     [](X x, A a) { return ff::shape(x, [](auto t, auto m, auto w) { return 0.1 + 1 / (1 + exp((m - t) / w)); }, a[0], a[1]); },
     [](double x, P p) { return 0.1 + 1 / (1 + exp((p[0] - x) / p[1])); }},
    {"ramp", {place, {{2, 20}, -1}},
     [](X x, A a) { return ff::shape(x, [](auto t, auto m, auto k) { return 1 + k * max(t - m, 0.0); }, a[0], a[1]); },
     [](double x, P p) { return 1 + p[1] * std::max(x - p[0], 0.0); }},
    {"cusp", {place, width},
     [](X x, A a) { return ff::shape(x, [](auto t, auto m, auto w) { return exp(-abs(t - m) / w); }, a[0], a[1]); },
     [](double x, P p) { return exp(-std::abs(x - p[0]) / p[1]); }},
    {"step", {place, {{2, 10}}},
     [](X x, A a) { return ff::shape(x, [](auto t, auto m, auto h) { return select(t < m, h, 1.0); }, a[0], a[1]); },
     [](double x, P p) { return x < p[0] ? p[1] : 1; }},
  };
  // clang-format on
}

class random_fit {
public:
  explicit random_fit(std::uint64_t seed)
      : random_(seed, 7), family(shape_families()[seed % shape_families().size()]),
        scale(std::pow(10, between(-12, 12))), x("x", scale, 3 * scale),
        count(static_cast<std::size_t>(3 * std::pow(1000, random_.uniform()))),
        form_(family.declared.empty() ? 1 + random_.bits() % 2 : random_.bits() % 3),
        absent_(form_ != alone && chance(0.3)), data(draw(seed)), like(model(), data, ff::backend{"cpu:1"}) {
    for (const entry& e : entries_) {
      if (e.handle.fixed()) continue;
      const auto place = ff::detail::index_of(like.parameters(), e.handle);
      limits.resize(like.parameters().size());
      limits[place] = {e.handle.min(),
                       std::isfinite(e.handle.max()) ? e.handle.max() : 3.0 * static_cast<double>(count) + 20};
      // A start up to a third of the way to a random point.
      like.set(e.handle,
               std::lerp(e.handle.value(), between(limits[place].lo, limits[place].hi), 0.3 * random_.uniform()));
    }
  }

  /// The logarithm of the density at each event, from the plain formulas; and the total yield.
  [[nodiscard]] std::pair<numbers, double> plain(const numbers& point, std::size_t events) const {
    numbers p;
    for (const entry& e : entries_)
      p.push_back((e.handle.fixed() ? e.handle.value() : point[ff::detail::index_of(like.parameters(), e.handle)]) /
                  e.unit);
    numbers breaks = family.breaks(p);
    for (double& at : breaks) at = std::clamp(at, 1.0, 3.0);
    breaks.insert(breaks.end(), {1, 3});
    const double norm = brute::integral([&](double u) { return family.formula(u, p); }, breaks);
    const std::size_t n = family.declared.size();
    const double slope = form_ == alone ? 1 : p[n];
    const double signal = form_ == alone ? 1 : p[n + 1];
    const double background = form_ == extended ? p[n + 2] : 1 - signal;
    numbers logs;
    for (const double value : data[x].first(events)) {
      const double u = value / scale;
      const double fall = slope * std::exp(slope * (u - 1)) / std::expm1(2 * slope);
      logs.push_back(std::log((signal * family.formula(u, p) / norm + background * fall) / scale));
    }
    return {logs, form_ == extended ? signal + background : 0};
  }

  [[nodiscard]] ff::any_model model() const {
    shape_family::arguments arguments;
    for (const entry& e : entries_) arguments.push_back(e.handle);
    const std::size_t n = family.declared.size();
    const ff::pdf signal = family.make(x, {arguments.begin(), arguments.begin() + std::ssize(family.declared)});
    if (form_ == alone) return signal;
    const ff::pdf background = ff::exponential(x, arguments[n]);
    if (form_ == mixed) return ff::mix(arguments[n + 1], signal, background);
    return arguments[n + 1] * signal + arguments[n + 2] * background;
  }

private:
  enum : std::uint8_t { alone, mixed, extended };

  struct entry {
    ff::parameter handle;
    double unit = 1;
  };

  double between(double lo, double hi) { return std::lerp(lo, hi, random_.uniform()); }
  bool chance(double p) { return random_.uniform() < p; }

  /// One in five free parameters has its true value for a limit.
  void declare(const std::string& name, shape_family::argument of, bool free) {
    const double unit = std::pow(scale, of.dimension);
    const double truth = of.limits.lo + of.limits.width() * between(0.1, 0.9);
    if (chance(0.2)) (chance(0.5) ? of.limits.lo : of.limits.hi) = truth;
    entries_.push_back({{name, truth * unit, {of.limits.lo * unit, of.limits.hi * unit, !free}}, unit});
  }

  /// Declares the parameters, of which at most four are free, and draws the events at their true values.
  ff::dataset draw(std::uint64_t seed) {
    std::size_t room = 4 - form_;
    for (const shape_family::argument& argument : family.declared) {
      const bool free = room > 0 && (chance(absent_ ? 0.1 : 0.7) || (form_ == alone && entries_.empty()));
      room -= free ? 1 : 0;
      declare("p" + std::to_string(entries_.size()), argument, free);
    }
    if (form_ != alone) declare("slope", {{-3, -0.1}, -1}, room > 0 && chance(0.5));
    const double share = absent_ ? 0 : between(0.1, 0.9);
    const auto events = static_cast<double>(count);
    if (form_ == mixed) entries_.push_back({{"share", share, {.min = 0, .max = 1}}});
    if (form_ == extended) {
      entries_.push_back({{"signal", share * events, {.min = 0}}});
      entries_.push_back({{"background", (1 - share) * events, {.min = 0}}});
    }
    return ff::generate(model(), {.events = count, .seed = seed});
  }

  random_stream random_;
  std::vector<entry> entries_;

public:
  shape_family family;
  double scale;
  ff::observable x;
  std::size_t count;

private:
  std::uint64_t form_;
  bool absent_;

public:
  ff::dataset data;
  ff::likelihood like;
  brute::box limits; ///< of the free parameters; finite for the yields too
};
