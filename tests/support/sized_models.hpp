// Likelihoods of any size n, built in each of the ways that a user might, for tests and benchmarks. All their
// Gaussians have a width of 1, and lie so far inside the range that they lose nothing.
#pragma once

#include <fusefit/fusefit.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace sized {

namespace ff = fusefit;

inline ff::observable axis(const std::string& name = "x") { return {name, -30, 30}; }

/// Numbers between -1 and 1, all different.
inline double scattered(std::size_t i) { return std::sin(static_cast<double>(i + 1)); }

inline std::vector<double> scattered_events(std::size_t count) {
  std::vector<double> values;
  for (std::size_t i = 0; i < count; ++i) values.push_back(2 * scattered(3 * i));
  return values;
}

/// Parameter i starts at `2 + scattered(i)`.
inline ff::parameter amount(std::size_t i) { return {"p" + std::to_string(i), 2 + scattered(i), {.min = 0}}; }

/// The Gaussian of species i is centred on `3 * scattered(i)`.
inline ff::pdf peak(const ff::observable& x, std::size_t i) { return ff::gaussian(x, 3 * scattered(i), 1); }

/// Channel i has the yield amount(i), and events at ±1 from scattered(i). The second parameter is their one mean.
inline ff::likelihood channels(std::size_t n) {
  const ff::observable x = axis();
  const ff::parameter mean{"mean", 0.25};
  ff::likelihood all;
  for (std::size_t i = 0; i < n; ++i)
    all += ff::likelihood{amount(i) * ff::gaussian(x, mean, 1),
                          ff::dataset{{x, std::vector{scattered(i) - 1, scattered(i) + 1}}}};
  return all;
}

/// Each amount is known to be 2 ± 0.5.
inline ff::likelihood constraints(std::size_t n) {
  ff::likelihood all;
  for (std::size_t i = 0; i < n; ++i) all += ff::constraint{amount(i), 2, 0.5};
  return all;
}

/// Σ amount(i) peak(i), in one call.
inline ff::likelihood one_sum(std::size_t n, std::size_t events) {
  const ff::observable x = axis();
  std::vector<ff::extended_pdf> species;
  for (std::size_t i = 0; i < n; ++i) species.emplace_back(amount(i) * peak(x, i));
  return {ff::sum(species), ff::dataset{{x, scattered_events(events)}}};
}

/// The same model, one species after another.
inline ff::likelihood growing_sum(std::size_t n, std::size_t events) {
  const ff::observable x = axis();
  ff::extended_pdf model = amount(0) * peak(x, 0);
  for (std::size_t i = 1; i < n; ++i) model = model + amount(i) * peak(x, i);
  return {model, ff::dataset{{x, scattered_events(events)}}};
}

/// Each peak is mixed with all before it, by a fraction that starts where all have an equal share.
inline ff::likelihood nested_mix(std::size_t n, std::size_t events) {
  const ff::observable x = axis();
  ff::pdf model = peak(x, 0);
  for (std::size_t i = 1; i < n; ++i)
    model = ff::mix(ff::parameter{"f" + std::to_string(i), 1 / static_cast<double>(i + 1)}, peak(x, i), model);
  return {model, ff::dataset{{x, scattered_events(events)}}};
}

/// One Gaussian, whose mean is the average of the amounts, and one event at 0.
inline ff::likelihood long_formula(std::size_t n) {
  const ff::observable x = axis();
  ff::expression total = 0.0;
  for (std::size_t i = 0; i < n; ++i) total = total + amount(i);
  return {ff::gaussian(x, total / static_cast<double>(n), 1), ff::dataset{{x, std::vector{0.0}}}};
}

/// Writes one event, whose column i holds i mod 7.
inline void write_columns(const std::filesystem::path& file, std::size_t n) {
  std::ofstream out{file};
  for (std::size_t i = 0; i < n; ++i) out << 'x' << i << (i + 1 < n ? ',' : '\n');
  for (std::size_t i = 0; i < n; ++i) out << i % 7 << (i + 1 < n ? ',' : '\n');
}

/// Reads all the columns of that file. The model is a Gaussian in the last, with the mean amount(0).
inline ff::likelihood read_columns(const std::filesystem::path& file, std::size_t n) {
  std::vector<ff::observable> columns;
  for (std::size_t i = 0; i < n; ++i) columns.push_back(axis("x" + std::to_string(i)));
  return {ff::gaussian(columns.back(), amount(0), 1), ff::read_csv(file, columns)};
}

/// Entry (i, j) is ρ^|i - j|. Its inverse has only three diagonals.
inline Eigen::MatrixXd chained_covariance(std::size_t n, double rho) {
  Eigen::MatrixXd covariance(n, n);
  for (Eigen::Index i = 0; i < covariance.rows(); ++i)
    for (Eigen::Index j = 0; j < covariance.cols(); ++j)
      covariance(j, i) = std::pow(rho, static_cast<double>(std::abs(i - j)));
  return covariance;
}

} // namespace sized
