// Finds the parameters that move a kink, an endpoint or a step of a density.
//
// The NLL is rough in such a parameter: it changes branch whenever the cut passes an event, and its derivatives
// know nothing of that. A smooth join, like that of a Crystal Ball, does no harm.
#pragma once

#include <fusefit/likelihood/evaluator.hpp>
#include <fusefit/numeric/cuts.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace fusefit::detail {

/// The worst that a parameter moves, in rising order.
enum class roughness : std::uint8_t {
  none,
  kink,        ///< the slope of ln f jumps
  endpoint,    ///< that slope has no bound, as where an Argus shape ends
  step,        ///< ln f jumps
  shared_step, ///< and another free parameter moves the same step
};

/// Compares the two sides of a cut from very near and from 256 times as far. A difference that shrinks is no jump.
inline roughness roughness_at(line_function& log_density, interval cut, interval range) {
  const double near = 16 * resolution_at(cut.lo, range);
  const auto sides = [&](double gap) { return std::array{log_density(cut.lo - gap), log_density(cut.hi + gap)}; };
  const auto [a, b] = sides(near);
  const auto [far_a, far_b] = sides(256 * near);
  const auto grows = [&](double slope, double far_slope) {
    return std::isfinite(slope) && std::abs(slope) > 2 * std::abs(far_slope) + 1 / range.width();
  };
  const auto jumps = [](double x, double y, double far_gap, double unit) {
    return std::abs(x - y) > std::max(0.5 * std::abs(far_gap), 1e-7 * (unit + std::abs(x) + std::abs(y)));
  };
  if (grows(a.slope, far_a.slope) || grows(b.slope, far_b.slope)) return roughness::endpoint;
  if (std::isfinite(a.value) != std::isfinite(b.value)) return roughness::step;
  if (jumps(a.value, b.value, far_a.value - far_b.value, 1)) return roughness::step;
  return jumps(a.slope, b.slope, far_a.slope - far_b.slope, 1 / range.width()) ? roughness::kink : roughness::none;
}

/// One switch of a term's formula, searched along one observable at a few values of the others.
class moving_switch {
public:
  moving_switch(const compiled_term& term, const graph& scalars, node_id id) : term_(&term), id_(id) {
    std::vector<node_id> coefficients;
    for (const std::size_t k : leaves_under(term.formula->nodes(), std::array{id}, op::input))
      coefficients.push_back(term.coefficients[k]);
    parameters_ = leaves_under(scalars, coefficients, op::input);
  }

  [[nodiscard]] const std::vector<std::size_t>& parameters() const { return parameters_; }

  roughness operator()(std::span<const double> prepared) {
    if (!probe_) compile();
    const std::span<const double> coefficients = prepared.subspan(term_->first_coefficient);
    const std::vector<observable>& axes = term_->observables;
    const observable& x = axes[probe_->column];
    roughness worst = roughness::none;
    for (std::size_t line = 0; line < (axes.size() == 1 ? 1 : 7); ++line) {
      const std::vector<double> row = probe_point(axes, line);
      probe_->log_density.set(coefficients, row);
      for (const interval cut : probe_->cuts(coefficients, row, x.windows()))
        worst = std::max(worst, roughness_at(probe_->log_density, cut, {x.min(), x.max()}));
    }
    return worst;
  }

private:
  struct probe {
    std::size_t column = 0;
    cut_search cuts;
    line_function log_density;
  };

  void compile() {
    const event_formula& formula = *term_->formula;
    graph g;
    copier copy = for_evaluation(formula.nodes(), g, evaluation::careful);
    const node_id logarithm =
        g.add(g.make(op::log, g.make(op::abs, copy(formula.factor()))), copy(formula.exponent()));
    const std::size_t column = leaves_under(formula.nodes(), std::array{id_}, op::column).front();
    probe_.emplace(probe{column, {g, copy(id_), column}, {g, logarithm, column}});
  }

  const compiled_term* term_;
  node_id id_;
  std::vector<std::size_t> parameters_;
  std::optional<probe> probe_;
};

/// It keeps its formulas from one check to the next.
class roughness_check {
public:
  /// The roughness of the NLL in each of the `free` parameters.
  std::vector<roughness> operator()(evaluator& calls, const std::vector<std::size_t>& free,
                                    std::span<const double> values) {
    if (!switches_) switches_ = moving_switches(calls.compiled());
    std::vector<roughness> found(free.size());
    std::span<const double> prepared;
    for (moving_switch& candidate : *switches_) {
      std::vector<std::size_t> movers;
      for (const std::size_t p : candidate.parameters())
        if (contains(free, p)) movers.push_back(index_of(free, p));
      if (movers.empty()) continue;
      if (prepared.empty()) prepared = calls.prepare(values);
      roughness kind = candidate(prepared);
      // The likelihood's spread along one parameter says little where another can undo its move.
      if (movers.size() > 1 && kind == roughness::endpoint) kind = roughness::kink;
      if (movers.size() > 1 && kind == roughness::step) kind = roughness::shared_step;
      for (const std::size_t i : movers) found[i] = std::max(found[i], kind);
    }
    return found;
  }

private:
  static std::vector<moving_switch> moving_switches(const compiled_likelihood& compiled) {
    std::vector<moving_switch> all;
    for (const compiled_term& term : compiled.terms()) {
      const graph& g = term.formula->nodes();
      for (const node_id id : switches_of(g, std::array{term.formula->factor(), term.formula->exponent()}))
        if (can_move(g, id)) all.emplace_back(term, compiled.scalars(), id);
    }
    return all;
  }

  std::optional<std::vector<moving_switch>> switches_;
};

} // namespace fusefit::detail
