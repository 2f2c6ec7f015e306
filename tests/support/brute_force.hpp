// Searches and integrals that share nothing with the library, and use no derivatives.
#pragma once

#include "support/checks.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace brute {

using function = std::function<double(const numbers&)>;
using box = std::vector<ff::interval>;

struct point {
  numbers x;
  double value = infinity;
};

/// The simplex method of Nelder and Mead.
inline point simplex(const function& f, const numbers& start, double step) {
  std::vector<point> corners{{start, f(start)}};
  for (std::size_t i = 0; i < start.size(); ++i) {
    numbers x = start;
    x[i] += step;
    corners.push_back({x, f(x)});
  }
  for (int iteration = 0; iteration < 600; ++iteration) {
    std::ranges::stable_sort(corners, {}, &point::value);
    if (!(corners.back().value - corners.front().value > 1e-7)) break;
    const auto towards_worst = [&](double share) {
      numbers x(start.size());
      for (std::size_t i = 0; i < x.size(); ++i) {
        for (std::size_t k = 0; k < x.size(); ++k) x[i] += corners[k].x[i] / static_cast<double>(x.size());
        x[i] += share * (corners.back().x[i] - x[i]);
      }
      return point{x, f(x)};
    };
    point next = towards_worst(-1);
    if (next.value < corners.front().value) {
      next = std::ranges::min(next, towards_worst(-2), {}, &point::value);
    } else if (next.value >= corners[start.size() - 1].value) {
      next = std::ranges::min(next, towards_worst(0.5), {}, &point::value);
      if (next.value >= corners.back().value) {
        for (point& corner : corners) {
          for (std::size_t i = 0; i < start.size(); ++i) corner.x[i] = (corner.x[i] + corners.front().x[i]) / 2;
          corner.value = f(corner.x);
        }
        continue;
      }
    }
    corners.back() = next;
  }
  return std::ranges::min(corners, {}, &point::value);
}

/// Minima within a box, lowest first, from the best of many random points. A side of width 0 holds its value.
inline std::vector<point> minima(const function& f, const box& sides, std::uint64_t seed = 0) {
  // The search runs in angles, which no wall stops, and which reach the walls exactly.
  const auto place = [&](const numbers& angles) {
    numbers x;
    for (std::size_t next = 0; const ff::interval side : sides)
      x.push_back(side.width() == 0 ? side.lo : std::lerp(side.lo, side.hi, (1 - std::cos(angles[next++])) / 2));
    return x;
  };
  const function of_angles = [&](const numbers& angles) { return f(place(angles)); };
  const auto size =
      static_cast<std::size_t>(std::ranges::count_if(sides, [](auto side) { return side.width() > 0; }));
  random_stream random{seed, 1234};
  std::vector<point> found(1 + 50 * size);
  for (point& p : found) {
    for (std::size_t i = 0; i < size; ++i) p.x.push_back(pi * random.uniform());
    p.value = of_angles(p.x);
  }
  std::ranges::stable_sort(found, {}, &point::value);
  found.resize(1 + size);
  for (point& p : found) {
    if (size > 0) p = simplex(of_angles, simplex(of_angles, p.x, 0.2).x, 0.02);
    p.x = place(p.x);
  }
  std::ranges::stable_sort(found, {}, &point::value);
  return found;
}

/// The lowest value with one coordinate held.
inline double profile(const function& f, box sides, std::size_t held, double at, std::uint64_t seed = 0) {
  sides[held] = {at, at};
  return minima(f, sides, seed).front().value;
}

/// The tanh-sinh rule on each part between `breaks`. It copes with roots at the ends.
inline double integral(const std::function<double(double)>& f, numbers breaks) {
  std::ranges::sort(breaks);
  constexpr double step = 1.0 / 32;
  double sum = 0;
  for (std::size_t k = 1; k < breaks.size(); ++k) {
    const ff::interval part{breaks[k - 1], breaks[k]};
    for (int i = -96; i <= 96 && part.width() > 0; ++i) {
      const double angle = pi / 2 * std::sinh(i * step);
      sum += f(part.middle() + part.width() / 2 * std::tanh(angle)) * step * part.width() * pi / 4 *
             std::cosh(i * step) / std::pow(std::cosh(angle), 2);
    }
  }
  return sum;
}

/// The inverse of the Hessian, from central differences that raise `f` by about 1e-6. A second round takes them
/// along the axes of the first one's ellipsoid, so that strong correlations cost no digits.
inline Eigen::MatrixXd covariance(const function& f, const numbers& x, const box& sides) {
  const auto size = std::ssize(x);
  const auto at = [&](const Eigen::VectorXd& move) {
    numbers moved = x;
    for (Eigen::Index i = 0; i < size; ++i) moved[i] += move(i);
    return f(moved);
  };
  Eigen::MatrixXd steps = Eigen::MatrixXd::Zero(size, size);
  for (Eigen::Index i = 0; i < size; ++i) {
    steps(i, i) = 1e-3 * sides[i].width();
    for (int halving = 0; halving < 30 && !(at(steps.col(i)) + at(-steps.col(i)) - 2 * f(x) < 1e-6); ++halving)
      steps(i, i) /= 2;
  }
  for (int round = 0; round < 2; ++round) {
    Eigen::MatrixXd hessian(size, size);
    for (Eigen::Index i = 0; i < size * size; ++i) {
      const Eigen::VectorXd a = steps.col(i / size);
      const Eigen::VectorXd b = steps.col(i % size);
      hessian.data()[i] = (at(a + b) - at(a - b) - at(b - a) + at(-a - b)) / 4;
    }
    const Eigen::LLT<Eigen::MatrixXd> factors{hessian};
    if (factors.info() != Eigen::Success) return Eigen::MatrixXd::Constant(size, size, infinity);
    steps = 1e-4 * factors.matrixL().solve(steps.transpose()).transpose().eval();
  }
  return 1e8 * steps * steps.transpose();
}

/// The range of each error over the points within a thousandth of an error of `x`. With an event on a smooth join
/// the curvature has two values, and differences across the join give neither.
inline std::vector<ff::interval> errors_around(const function& f, const numbers& x, const box& sides) {
  const Eigen::MatrixXd central = covariance(f, x, sides);
  const Eigen::VectorXd errors = central.diagonal().cwiseSqrt();
  std::vector<ff::interval> ranges;
  for (const double error : errors) ranges.push_back({error, error});
  for (Eigen::Index k = 0; k < errors.size() && errors.allFinite(); ++k)
    for (const double way : {-1e-3, 1e-3}) {
      numbers moved = x;
      for (Eigen::Index i = 0; i < errors.size(); ++i) moved[i] += way * central(i, k) / errors(k);
      const Eigen::VectorXd there = covariance(f, moved, sides).diagonal().cwiseSqrt();
      for (Eigen::Index i = 0; i < errors.size() && there.allFinite(); ++i)
        ranges[i] = {std::min(ranges[i].lo, there(i)), std::max(ranges[i].hi, there(i))};
    }
  return ranges;
}

} // namespace brute
