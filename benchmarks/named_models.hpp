// The reference models and some more in one observable, by name. This uses only the interface of the last release.
#pragma once

#include "tasks.hpp"

#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace bench {

/// Peaks over an exponential on [1, 11], and a few other models. Widths and fractions start `high` times their
/// nominal values.
class line_models {
public:
  explicit line_models(double high) : high_(high) {}

  static std::vector<std::string> names() {
    return {"double Crystal Ball",   "Voigtian", "Breit-Wigner",    "Johnson",
            "bifurcated Gaussian",   "Laplace",  "narrow Gaussian", "Gaussian over Argus",
            "Gaussian over 20 bins", "decay",    "power law",       "polynomial"};
  }

  [[nodiscard]] ff::pdf named(const std::string& name) const {
    const ff::parameter mean{"mean", 5.1};
    const ff::parameter sigma = width("sigma", 0.3);
    if (name == "double Crystal Ball")
      return over_exponential(ff::double_crystal_ball(x_, mean, sigma, positive("alpha_left", 1.2),
                                                      positive("n_left", 3), positive("alpha_right", 1.8),
                                                      positive("n_right", 4)));
    if (name == "Voigtian") return over_exponential(ff::voigtian(x_, mean, width("full_width", 0.25), sigma));
    if (name == "Breit-Wigner") return over_exponential(ff::breit_wigner(x_, mean, sigma));
    if (name == "narrow Gaussian") return over_exponential(ff::gaussian(x_, mean, width("sigma", 0.01)));
    if (name == "bifurcated Gaussian")
      return over_exponential(ff::bifurcated_gaussian(x_, mean, sigma, width("right", 0.5)));
    if (name == "Johnson")
      return over_exponential(ff::johnson_su(x_, mean, sigma, ff::parameter{"skew", -0.2}, positive("tail", 1.2)));
    if (name == "Laplace") {
      const auto laplace = [](auto x, auto scale) { return exp(-abs(x - 5.1) / scale); };
      return over_exponential(ff::shape(x_, laplace, sigma));
    }
    if (name == "Gaussian over Argus")
      return ff::mix(fraction(), ff::gaussian(x_, mean, sigma), ff::argus(x_, 10.5, ff::parameter{"c", -2}));
    if (name == "Gaussian over 20 bins") {
      std::vector<double> contents;
      for (int i = 0; i < 20; ++i) contents.push_back(2 + std::sin(0.2 * i));
      return ff::mix(fraction(), ff::gaussian(x_, mean, sigma), ff::histogram(x_, contents));
    }
    if (name == "decay")
      return ff::decay(ff::observable{"t", -2, 15}, width("tau", 1.5), ff::parameter{"bias", 0}, sigma);
    if (name == "power law") return ff::power_law(ff::observable{"energy", 0.1, 1000}, ff::parameter{"index", 2.2});
    if (name == "polynomial") return ff::chebyshev(x_, ff::parameter{"a", -0.3 * high_}, ff::parameter{"b", 0.1});
    throw std::runtime_error("no benchmark has a model named " + name);
  }

private:
  static ff::parameter positive(const std::string& name, double value) { return {name, value, {.min = 0}}; }
  [[nodiscard]] ff::parameter width(const std::string& name, double value) const {
    return positive(name, high_ * value);
  }
  [[nodiscard]] ff::parameter fraction() const { return {"f", 0.3 * high_, {.min = 0, .max = 1}}; }

  [[nodiscard]] ff::pdf over_exponential(const ff::pdf& peak) const {
    return ff::mix(fraction(), peak, ff::exponential(x_, ff::parameter{"slope", -0.2}));
  }

  double high_;
  ff::observable x_{"x", 1, 11};
};

inline ff::any_model model_named(const std::string& name, reference::purpose use, std::size_t events) {
  if (std::ranges::count(reference::names, name) != 0) return reference::model{name, use, events}.pdf();
  return line_models{use == reference::purpose::fit ? 1.1 : 1}.named(name);
}

/// What one build of the library is to time. It has only types that all builds agree on.
struct trial {
  std::string model;
  std::vector<std::vector<double>> columns; ///< in the order of the model's observables
  std::string backend = "cpu:1";
};

/// The tasks that a build adds for a trial.
enum task_kind : std::uint8_t {
  a_call,
  a_fit,
  a_first_call, ///< with building the likelihood
  task_kinds
};

} // namespace bench
