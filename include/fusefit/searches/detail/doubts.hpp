// Signs that a search's numbers do not mean what they seem to. Each takes a likelihood that is set to a fit.
#pragma once

#include <fusefit/fit/detail/verdict.hpp>
#include <fusefit/searches/detail/roots.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// What a fit would not call valid; empty if all is well.
inline std::string fault_of_model(const likelihood& like) {
  return call_at(like, like.start(), [](likelihood_state& state) {
    const std::string negative =
        state.from_any_process(state.find_negative(state.calls(), state.parts, state.point));
    return negative.empty() ? false_claim(state) : negative;
  });
}

/// Of the best fit.
inline std::vector<std::string> doubts_about(const likelihood& best, double nll) {
  std::vector<std::string> doubts = biases_of(best.state().parts);
  if (std::abs(nll) > 2e13)
    doubts.emplace_back("there are so many events that the rounding of the NLL spoils its differences");
  std::vector<expression> yields;
  for (const auto& term : best.state().parts.terms) yields.push_back(term->yields.value_or(infinity));
  const std::vector<double> expected = point_of(best.all_parameters(), best.settings().values).evaluate(yields);
  for (std::size_t t = 0; t < expected.size(); ++t)
    if (const likelihood_term& term = *best.state().parts.terms[t];
        static_cast<double>(term.events().kept) > 10 * expected[t] + 10)
      doubts.push_back(concat(term.name, " has ", term.events().kept,
                              " events, but its yields add up to a tenth of that or less: "
                              "write a fraction f as mix(f, a, b), since f * a + (1 - f) * b expects one event"));
  return doubts;
}

/// The parameters that only a signal gives a meaning to, as it does to a free mass. Some have no curvature without
/// a signal. Others have a constraint, which is so weak that the best signal measures them better.
inline std::vector<parameter> loose_parameters(const likelihood& without, const likelihood& with_any,
                                               const likelihood& with_best, const parameter& strength,
                                               double statistic) {
  const Eigen::MatrixXd null = without.hessian(without.start());
  const Eigen::MatrixXd any = with_any.hessian(with_any.start());
  const Eigen::MatrixXd best = with_best.hessian(with_best.start());
  const auto s = static_cast<Eigen::Index>(index_of(without.parameters(), strength));
  std::vector<parameter> loose;
  for (Eigen::Index i = 0; i < null.rows(); ++i) {
    const double with_strength_following = best(i, i) - best(i, s) * best(i, s) / best(s, s);
    if (i != s && (null(i, i) == 0 ? std::abs(any(i, i)) > 0
                                   : null(i, i) > 0 && statistic > 1 &&
                                         with_strength_following > (2 + statistic / 4) * null(i, i)))
      loose.push_back(without.parameters()[i]);
  }
  return loose;
}

/// The background of a counting experiment whose statistic is 4 at some signal, and `ratio` times that at twice the
/// signal. The ratio runs from 2 without a background to 4 with much. Infinite for any other.
inline double background_events(double ratio) {
  if (!(ratio > 1.99 && ratio < 3.9)) return infinity;
  if (ratio < 2.001) return 0;
  const auto statistic = [](double x) { return 2 * (x - std::log1p(x)); }; // for each event, with x of signal on it
  return 4 / statistic(rise_to(
                 4 - ratio, [&](double x) { return 4 - statistic(2 * x) / statistic(x); }, {0, infinity}, 1));
}

} // namespace fusefit::detail
