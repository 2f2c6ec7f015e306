// Finds the parameters that move a kink, an endpoint or a step of a density.
//
// A *switch* is an operation that changes branch, such as `abs`, and its *cut* is the place at which it does. The
// NLL is rough in a parameter that moves a cut: it changes branch whenever the cut passes an event, and its
// derivatives know nothing of that. A smooth join, like that of a Crystal Ball, does no harm.
#pragma once

#include <fusefit/detail/integrate/cuts.hpp>
#include <fusefit/likelihood/detail/plan.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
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

/// The logarithm of one shape or fraction of a model. The whole density will not do: another factor may hide it.
class rough_part {
public:
  rough_part(model_graph& model, node_id logarithm, const std::vector<node_id>& switches)
      : body_(model.nodes(), with_first(logarithm, switches)), axes_(model.observables_of(body_)),
        prepare_(model.nodes(), body_.coefficients) {
    for (std::size_t i = 0; i < switches.size(); ++i) {
      const node_id id = body_.roots[1 + i];
      const std::size_t column = leaves_under(body_.nodes, std::array{id}, op::column).front();
      probes_.push_back({leaves_under(model.nodes(), std::array{switches[i]}, op::input),
                         column,
                         {body_.nodes, id, column},
                         {body_.nodes, body_.roots.front(), column}});
    }
  }

  /// Raises the roughness `found` for each parameter that is free to that of this part.
  void operator()(std::span<const double> values, const std::vector<bool>& is_free, std::vector<roughness>& found) {
    const std::span<const double> coefficients = prepare_.run(values);
    for (probe& candidate : probes_) {
      std::vector<std::size_t> movers = candidate.parameters;
      std::erase_if(movers, [&](std::size_t p) { return !is_free[p]; });
      roughness kind = movers.empty() ? roughness::none : worst_cut(candidate, coefficients);
      // The likelihood's spread along one parameter says little where another can undo its move.
      if (movers.size() > 1 && kind == roughness::endpoint) kind = roughness::kink;
      if (movers.size() > 1 && kind == roughness::step) kind = roughness::shared_step;
      for (const std::size_t p : movers) found[p] = std::max(found[p], kind);
    }
  }

private:
  /// A switch, and the means to search it along one observable.
  struct probe {
    std::vector<std::size_t> parameters;
    std::size_t column = 0;
    cut_search cuts;
    line_function log_density;
  };

  static std::vector<node_id> with_first(node_id first, std::vector<node_id> rest) {
    rest.insert(rest.begin(), first);
    return rest;
  }

  /// Along the whole declared range, at a few values of any other observables.
  roughness worst_cut(probe& along, std::span<const double> coefficients) const {
    const interval range{axes_[along.column].min(), axes_[along.column].max()};
    roughness worst = roughness::none;
    along.cuts.set_inputs(coefficients);
    for (std::size_t line = 0; line < (axes_.size() == 1 ? 1 : 7); ++line) {
      const std::vector<double> row = probe_point(axes_, line);
      along.log_density.set(coefficients, row);
      for (const interval cut : along.cuts(row, {range}))
        worst = std::max(worst, roughness_at(along.log_density, cut, range));
    }
    return worst;
  }

  loop_body body_;
  std::vector<observable> axes_;
  scalar_program prepare_;
  std::vector<probe> probes_;
};

/// It keeps its formulas from one check to the next.
class roughness_check {
public:
  /// The roughness of the NLL in each of the `free` parameters.
  std::vector<roughness> operator()(const compiled_likelihood& compiled, const likelihood_parts& declared,
                                    const std::vector<std::size_t>& free, std::span<const double> values) {
    std::vector<bool> is_free(values.size());
    for (const std::size_t p : free) is_free[p] = true;
    std::vector<roughness> of_all(values.size());
    for (const requirement& need : compiled.needs())
      for (const parameter& p : need.has_kinks ? parameters_of({need.value}) : std::vector<parameter>{})
        of_all[declared.parameters.place_of(p)] = roughness::kink;
    if (moves_a_switch(compiled, declared, is_free)) {
      if (parts_.empty()) {
        model_graph model{compiled.parameters(), compiled.model().planned_for()};
        for (const auto& term : declared.terms)
          if (!term->binned) add_parts(model, *term);
      }
      for (const auto& part : parts_) (*part)(values, is_free, of_all);
    }
    std::vector<roughness> found(free.size());
    for (std::size_t i = 0; i < free.size(); ++i) found[i] = of_all[free[i]];
    return found;
  }

private:
  static std::vector<node_id> moving_switches(const graph& g, std::span<const node_id> roots) {
    std::vector<node_id> found = switches_of(g, roots);
    std::erase_if(found, [&](node_id id) { return !can_move(g, id); });
    return found;
  }

  /// The parameters that any switch depends on. Most fits leave none of them free, and are spared the rest.
  static std::vector<std::size_t> movers_of(const compiled_likelihood& compiled, const likelihood_parts& declared) {
    std::vector<node_id> coefficients;
    for (std::size_t t = 0; const compiled_term& term : compiled.terms()) {
      if (declared.terms[t++]->binned) continue; // a cut passes no events there
      const graph& g = term.whole->nodes();
      const auto switches = moving_switches(g, std::array{term.whole->factor(), term.whole->exponent()});
      if (switches.empty()) continue;
      for (const std::size_t k : leaves_under(g, switches, op::input)) coefficients.push_back(term.coefficients[k]);
    }
    return coefficients.empty() ? std::vector<std::size_t>{}
                                : leaves_under(compiled.scalars(), coefficients, op::input);
  }

  bool moves_a_switch(const compiled_likelihood& compiled, const likelihood_parts& declared,
                      const std::vector<bool>& is_free) {
    if (!movers_) movers_ = movers_of(compiled, declared);
    for (const std::size_t p : *movers_)
      if (is_free[p]) return true;
    return false;
  }

  void add_part(model_graph& model, const factored& part) {
    const node_id logarithm = model(log(abs(part.factor)) + part.exponent());
    const auto switches = moving_switches(model.nodes(), model(std::vector{part.factor, part.exponent()}));
    if (!switches.empty()) parts_.push_back(std::make_unique<rough_part>(model, logarithm, switches));
  }

  /// The shapes and weights of a term's model, or else its whole summand.
  void add_parts(model_graph& model, const likelihood_term& term) {
    if (!term.model) return add_part(model, term.summand);
    for (std::vector<const model_node*> waiting{term.model.get()}; !waiting.empty();) {
      const model_node& node = *waiting.back();
      waiting.pop_back();
      add_part(model, node.form);
      for (const expression& weight : node.weights) add_part(model, {weight});
      for (std::size_t i = node.children.size(); i-- > 0;) waiting.push_back(node.children[i].get());
    }
  }

  std::optional<std::vector<std::size_t>> movers_;
  std::vector<std::unique_ptr<rough_part>> parts_;
};

} // namespace fusefit::detail
