// What the tests share. Cases tagged [backend] use the default backend, and CTest runs them on each one.
#pragma once

#include "support/catch.hpp"
#include "support/reference_models.hpp"

#include <fusefit/detail/math/random.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <cmath>
#include <concepts>
#include <filesystem>
#include <functional>
#include <locale>
#include <random>
#include <string>
#include <vector>

namespace ff = fusefit;

using numbers = std::vector<double>;
using ff::detail::infinity;
using ff::detail::pi;
using ff::detail::random_stream;

inline auto near(double expected, double margin) { return Catch::Matchers::WithinAbs(expected, margin); }

/// Relative where the size is above 1, else absolute.
inline auto close_to(double expected, double tolerance = 1e-12) {
  return near(expected, tolerance * std::max(1.0, std::abs(expected)));
}

inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

/// `action` must throw this kind of error, with all these words in its message.
template <std::derived_from<ff::error> Error>
void check_refusal(const std::function<void()>& action, const std::vector<std::string>& words) {
  std::string message = "nothing was thrown";
  try {
    action();
  } catch (const Error& fault) {
    message = fault.what();
  }
  INFO(message);
  for (const std::string& word : words) CHECK(has(message, word));
}

#define CHECK_REFUSED(Error, expression, ...) check_refusal<ff::Error>([&] { (void)(expression); }, {__VA_ARGS__})

inline ff::dataset events(const ff::observable& x, const numbers& values) { return ff::dataset{{x, values}}; }

/// With the parameters as they were declared.
inline double value_of(const ff::expression& e) {
  return ff::detail::parameter_point{ff::detail::parameters_of({e}), {}}.evaluate({e}).front();
}

/// The rows of one series in a figure's CSV: x, x_low, x_high, y, y_low, y_high.
inline std::vector<numbers> series_of(const ff::figure& shown, const std::string& name) {
  std::vector<numbers> rows;
  for (const std::string& line : reference::split(shown.csv(), '\n')) {
    if (!line.starts_with(name + ',')) continue;
    numbers& row = rows.emplace_back();
    for (const std::string& cell : reference::split(line.substr(name.size() + 1), ','))
      row.push_back(reference::number(cell));
  }
  REQUIRE(!rows.empty());
  return rows;
}

/// Simpson's rule: an independent check on the library's integrals.
inline double simpson(const std::function<double(double)>& f, double lo, double hi, int steps = 20'000) {
  double sum = f(lo) + f(hi);
  for (int i = 1; i < steps; ++i)
    sum += (i % 2 == 1 ? 4 : 2) * f(std::lerp(lo, hi, static_cast<double>(i) / steps));
  return sum * (hi - lo) / (3 * steps);
}

inline double normal_density(double x, double mean, double sigma) {
  return std::exp(-0.5 * std::pow((x - mean) / sigma, 2)) / (sigma * std::sqrt(2 * pi));
}
inline double normal_below(double z) { return std::erfc(-z / std::sqrt(2)) / 2; }

/// The gradient against differences of the value, and the Hessian against differences of the gradient. Each
/// parameter is measured in its own error, and the differences are of fourth order.
inline void check_derivatives(const ff::likelihood& like, const numbers& x, double tolerance = 1e-6) {
  const Eigen::VectorXd gradient = like.gradient(x);
  const Eigen::MatrixXd hessian = like.hessian(x);
  const Eigen::VectorXd unit = (like.score_outer_product(x).diagonal().cwiseAbs() + hessian.diagonal().cwiseAbs())
                                   .cwiseMax(1e-6)
                                   .cwiseSqrt()
                                   .cwiseInverse();
  for (Eigen::Index i = 0; i < gradient.size(); ++i) {
    const double step = 2e-4 * std::min(unit(i), 1 + std::abs(x[static_cast<std::size_t>(i)]));
    double slope = 0;
    Eigen::VectorXd column = Eigen::VectorXd::Zero(gradient.size());
    for (const auto& [offset, weight] : {std::pair{-2, 1.0}, {-1, -8.0}, {1, 8.0}, {2, -1.0}}) {
      numbers moved = x;
      moved[static_cast<std::size_t>(i)] += offset * step;
      slope += weight / (12 * step) * like.nll(moved);
      column += weight / (12 * step) * like.gradient(moved);
    }
    INFO(like.parameters()[static_cast<std::size_t>(i)].name());
    CHECK_THAT(gradient(i) * unit(i), close_to(slope * unit(i), tolerance));
    for (Eigen::Index j = 0; j < gradient.size(); ++j)
      CHECK_THAT(hessian(j, i) * unit(i) * unit(j), close_to(column(j) * unit(i) * unit(j), tolerance));
  }
}

/// The largest difference in the gradient and in both matrices, with each parameter measured in its own error.
/// Entry (i, j) of a matrix then counts against the root of the product of entries (i, i) and (j, j).
inline double disagreement(const ff::likelihood& like, const ff::likelihood& expected) {
  const numbers x = expected.start();
  const Eigen::MatrixXd outer = expected.score_outer_product(x);
  const Eigen::MatrixXd hessian = expected.hessian(x);
  const Eigen::VectorXd unit = outer.diagonal()
                                   .cwiseAbs()
                                   .cwiseMax(hessian.diagonal().cwiseAbs())
                                   .cwiseMax(1e-300)
                                   .cwiseSqrt()
                                   .cwiseInverse();
  const Eigen::MatrixXd units = unit * unit.transpose();
  Eigen::MatrixXd all(unit.size(), 2 * unit.size() + 1);
  all << (like.gradient(x) - expected.gradient(x)).cwiseProduct(unit),
      (like.score_outer_product(x) - outer).cwiseProduct(units), (like.hessian(x) - hessian).cwiseProduct(units);
  return all.allFinite() ? all.cwiseAbs().maxCoeff() : infinity;
}

inline void check_agreement(const ff::likelihood& like, const ff::likelihood& expected, double tolerance = 1e-10) {
  CHECK_THAT(like.nll(expected.start()), close_to(expected.nll()));
  if (!expected.parameters().empty()) CHECK(disagreement(like, expected) <= tolerance);
}

inline void check_fit(const reference::model& model, const ff::fit_result& result) {
  INFO(result);
  REQUIRE(result.valid());
  CHECK_THAT(result.nll(), near(model.expected.at("nll").fitted, 1e-4));
  for (const ff::parameter& p : result.parameters()) {
    const reference::expectation& expected = model.expected.at(p.name());
    CHECK_THAT(result[p].value, near(expected.fitted, 0.02 * expected.error));
    CHECK_THAT(result[p].error, near(expected.error, 0.005 * expected.error));
  }
}

/// A folder that goes when the test ends.
class scratch_folder {
public:
  scratch_folder() { std::filesystem::create_directories(path_); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder(scratch_folder&&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  scratch_folder& operator=(scratch_folder&&) = delete;

  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("fusefit-test-" + std::to_string(std::random_device{}()));
};

inline std::string contents_of(const std::filesystem::path& file) {
  std::ifstream in{file, std::ios::binary};
  return {std::istreambuf_iterator<char>{in}, {}};
}
