// Fits the J/psi peak with nothing of the library's but nll(): damped Newton steps from finite differences.
//
//   own_minimiser [FILE.csv]
#include "jpsi.hpp"

#include <Eigen/Cholesky>

#include <iomanip>
#include <iostream>

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

double nll_at(const ff::likelihood& like, const VectorXd& x) {
  return like.nll({x.data(), like.parameters().size()});
}

/// The gradient and Hessian, in units of `step`.
std::pair<VectorXd, MatrixXd> differences(const ff::likelihood& like, const VectorXd& x, const VectorXd& step) {
  const MatrixXd h = step.asDiagonal();
  const auto slope = [&](const VectorXd& at, Eigen::Index i) {
    return (nll_at(like, at + h.col(i)) - nll_at(like, at - h.col(i))) / 2;
  };
  VectorXd gradient(x.size());
  MatrixXd hessian(x.size(), x.size());
  for (Eigen::Index i = 0; i < x.size(); ++i) {
    gradient(i) = slope(x, i);
    for (Eigen::Index j = 0; j <= i; ++j)
      hessian(i, j) = hessian(j, i) = (slope(x + h.col(j), i) - slope(x - h.col(j), i)) / 2;
  }
  return {gradient, hessian};
}

} // namespace

int main(int argc, char** argv) try {
  const ff::likelihood like = jpsi_likelihood(argc, argv);
  const std::vector<double> start = like.start();
  VectorXd x = VectorXd::Map(start.data(), std::ssize(start));
  VectorXd step = 1e-5 * x.cwiseAbs();
  double damping = 1e-3;
  for (int iteration = 0; iteration < 200; ++iteration) {
    const auto [gradient, hessian] = differences(like, x, step);
    MatrixXd damped = hessian;
    damped.diagonal() += damping * hessian.diagonal().cwiseAbs();
    const Eigen::LLT<MatrixXd> factors{damped};
    const VectorXd move = factors.solve(-gradient);
    if (factors.info() == Eigen::Success && damping < 1e-6 && -gradient.dot(move) < 1e-6) {
      std::cout << std::setprecision(10) << "NLL " << nll_at(like, x) << " for " << like.events() << " events\n"
                << std::setprecision(7);
      for (Eigen::Index i = 0; const ff::parameter& p : like.parameters()) {
        const VectorXd column = factors.solve(VectorXd::Unit(x.size(), i));
        std::cout << std::setw(8) << p.name() << std::setw(14) << x(i) << " +/- " << step(i) * std::sqrt(column(i))
                  << '\n';
        ++i;
      }
      return 0;
    }
    // An impossible point is +infinity, and so is turned down like any other that is worse.
    const VectorXd trial = x + move.cwiseProduct(step);
    const bool better = factors.info() == Eigen::Success && nll_at(like, trial) <= nll_at(like, x) + 1e-9;
    if (better) x = trial;
    damping *= better ? 0.1 : 10;
    step = step.cwiseQuotient(hessian.diagonal().cwiseAbs().cwiseSqrt()) / 100; // a hundredth of an error
  }
  std::cerr << "no minimum was found\n";
  return 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
