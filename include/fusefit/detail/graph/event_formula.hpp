// One event's share of a likelihood, ln f = ln(factor) + exponent, in terms of columns and coefficients, which are
// the numbers that are the same for all events. f need not be a density.
//
// It knows nothing of parameters. Which of them fills which coefficient, and which are fixed, is the business of
// the chain rule outside the event loop.
//
// - A *score* is ∂f/∂c / f, the derivative of ln f in a coefficient c.
// - A *moment* is a part of a score, or of a second derivative of f over f, that is summed over the events.
// - A *recipe* is all that one loop over the events computes, as a graph that each backend compiles for itself.
// - *Fast* evaluation takes exponentials as they come, and rejects events at which they leave a safe range.
//   *Careful* evaluation does those again, in logarithms.
#pragma once

#include <fusefit/detail/graph/derivative.hpp>
#include <fusefit/detail/graph/recipe.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// What one pass over the events adds up. With s = ∇f / f, each kind also gives those above it, except that
/// `variance` stands in for `outer`, and may square the weights in its other sums too.
enum class pass_kind : std::uint8_t {
  value,    ///< Σ w ln f
  gradient, ///< Σ w s
  outer,    ///< Σ w s sᵀ
  variance, ///< Σ w² s sᵀ
  hessian,  ///< Σ w s sᵀ and Σ w ∇∇f / f
};

constexpr bool has_outer_product(pass_kind kind) { return kind >= pass_kind::outer; }

/// What the rows of a table are.
enum class row_kind : std::uint8_t {
  event,
  bin, ///< its weight is a sum of weights, and the sum of their squares takes the place of w²
  /// f is a residual, and the row adds -f²/2 in place of ln f. Its score is ∇f, and its moments have the weight -f.
  /// So the outer product is the matrix of Gauss and Newton, and the chain rule is the same.
  residual,
};

/// The nodes of an event formula whose weighted sums a pass takes. The scores are also the first moments.
struct moment_list {
  std::vector<node_id> scores;
  std::vector<node_id> moments;
  std::vector<node_id> places; ///< for each node its place among the moments, or `no_node`

  /// Adds a moment, unless it is there already.
  void add(node_id moment) {
    while (moment >= places.size()) places.push_back(no_node);
    if (places[moment] != no_node) return;
    places[moment] = static_cast<node_id>(moments.size());
    moments.push_back(moment);
  }

  [[nodiscard]] std::size_t place_of(node_id moment) const { return places[moment]; }

  /// Total 0 is the value, then come the moments, then the outer product of the scores.
  [[nodiscard]] std::size_t total_of(node_id moment) const { return 1 + place_of(moment); }
  [[nodiscard]] std::size_t total_of(std::size_t i, std::size_t j) const {
    return 1 + moments.size() + triangle_index(i, j);
  }
};

class event_formula {
public:
  /// One term of ∂²f/∂k∂l / f, for coefficients l <= k.
  struct curvature {
    std::size_t k = 0;
    std::size_t l = 0;
    scaled term;
  };

  /// The body's roots are the factor, the exponent, a value for each of `allowed` that must lie in it, and for
  /// bins the sum of the squared weights.
  event_formula(const loop_body& body, std::vector<recipe::check> allowed, bool weighted,
                row_kind rows = row_kind::event)
      : g_(body.nodes), factor_(body.roots[0]), exponent_(body.roots[1]), checks_(std::move(allowed)),
        coefficients_(body.coefficients.size()), columns_(body.columns.size()), weighted_(weighted), rows_(rows),
        squares_(rows == row_kind::bin ? body.roots.back() : no_node) {
    for (std::size_t i = 0; i < checks_.size(); ++i) checks_[i].value = body.roots[2 + i];
  }

  /// No density, but plain sums: the moments of its gradient pass are the body's roots.
  event_formula(const loop_body& body, bool weighted)
      : g_(body.nodes), coefficients_(body.coefficients.size()), columns_(body.columns.size()), weighted_(weighted),
        summands_(body.roots) {
    // PoCL 3.1 loses all the sums of a kernel in which no event can fail.
    if (!summands_.empty()) checks_.push_back({summands_.front(), -largest, largest});
  }

  /// The same with the same nodes, for rows that have weights.
  [[nodiscard]] event_formula with_weights() const {
    event_formula copy = *this;
    copy.weighted_ = true;
    return copy;
  }

  /// The same, but fast evaluation reads some nodes from further columns.
  [[nodiscard]] event_formula reading(std::vector<node_id> kept) const {
    event_formula copy = *this;
    copy.kept_ = std::move(kept);
    return copy;
  }

  /// The factor, the exponent and the checked values.
  [[nodiscard]] std::vector<node_id> parts() const {
    std::vector roots{factor_, exponent_};
    for (const recipe::check& check : checks_) roots.push_back(check.value);
    return roots;
  }

  /// Only for formulas that have not been differentiated yet.
  bool operator==(const event_formula& other) const {
    return g_ == other.g_ && factor_ == other.factor_ && exponent_ == other.exponent_ && checks_ == other.checks_ &&
           weighted_ == other.weighted_ && rows_ == other.rows_ && squares_ == other.squares_;
  }

  /// The same for equal formulas.
  [[nodiscard]] std::size_t hash() const {
    std::size_t sum = 0;
    const auto mix_in = [&](std::uint64_t x) { sum = (std::rotl(sum, 29) + x) * 0x9E3779B97F4A7C15U; };
    for (node_id id = 0; id < g_.size(); ++id) {
      mix_in(static_cast<std::uint64_t>(g_[id].code));
      mix_in(is_lookup(g_[id].code) ? std::hash<const void*>{}(&g_.table(id)) : g_[id].datum);
      for (const node_id operand : g_[id].operands) mix_in(operand);
    }
    return sum;
  }

  [[nodiscard]] const graph& nodes() const { return g_; }
  [[nodiscard]] node_id factor() const { return factor_; }
  [[nodiscard]] node_id exponent() const { return exponent_; }
  [[nodiscard]] const std::vector<recipe::check>& checks() const { return checks_; }
  [[nodiscard]] std::size_t coefficients() const { return coefficients_; }
  [[nodiscard]] bool weighted() const { return weighted_; }
  [[nodiscard]] bool weighs_moments() const { return weighted_ || rows_ == row_kind::residual; }
  /// The weights, if any, are the last.
  [[nodiscard]] std::size_t columns() const { return columns_ + (weighted_ ? 1 : 0); }

  /// ∂f/∂k / f for each coefficient k. Only the shapes are summed over events; the scales are applied afterwards.
  const std::vector<scaled>& scores() {
    if (scores_) return *scores_;
    std::vector<scaled>& all = scores_.emplace();
    if (rows_ == row_kind::residual) {
      for (const node_id slope : reverse_derivatives(g_, factor_, one_node, coefficients_))
        all.push_back(g_.split(slope));
      return all;
    }
    const node_id density = g_.multiply(factor_, g_.make(op::unit, exponent_));
    // The scale is inverted apart, so that the squares of the scores stay in range whatever its size.
    const auto [scale, shape] = g_.split(factor_);
    const auto inverted = [&](node_id x) { return g_.make(op::frozen, g_.make(op::divide, one_node, x)); };
    const node_id inverse = g_.multiply(inverted(g_.make(op::select, scale, scale, one_node)), inverted(shape));
    const node_id ratio = g_.multiply(inverse, density);
    for (const node_id score : reverse_derivatives(g_, density, inverse, coefficients_))
      all.push_back(g_.split(score == ratio && ratio != zero_node ? one_node : score));
    return all;
  }

  const std::vector<curvature>& curvatures() {
    if (curvatures_) return *curvatures_;
    const std::vector<scaled>& first = scores();
    const auto first_new = static_cast<node_id>(g_.size());
    forward_derivatives derive{g_, first_numbers(coefficients_)};
    std::vector<curvature> all;
    for (std::size_t k = 0; k < coefficients_; ++k) {
      if (only_scales(k)) {
        for (std::size_t l = 0; l <= k; ++l)
          if (first[l].scale != zero_node) all.push_back({k, l, first[l]});
        continue;
      }
      for (const auto& [l, second] : derive(g_.multiply(first[k].scale, first[k].shape))) {
        if (l > k) break;
        // A sum is taken apart, because most of its terms are summed over the events anyway.
        for (std::vector<scaled> parts{only_scales(l) ? first[k] : g_.split(second)}; !parts.empty();) {
          const scaled part = parts.back();
          parts.pop_back();
          const node n = g_[part.shape];
          if (n.code != op::add || part.shape < first_new)
            all.push_back({k, l, part});
          else
            for (const node_id operand : n.used()) parts.push_back(g_.split(g_.multiply(part.scale, operand)));
        }
      }
    }
    return curvatures_.emplace(std::move(all));
  }

  /// What a pass needs for the derivatives with respect to the `active` coefficients.
  moment_list moments_for(pass_kind kind, const std::vector<bool>& active) {
    moment_list list;
    if (kind == pass_kind::value) return list;
    for (const node_id summand : summands_) list.add(summand);
    for (const bool is_one : {false, true}) // at the end, a score of 1 costs the outer product next to nothing
      for (std::size_t k = 0; k < coefficients_; ++k)
        if (active[k] && scores()[k].scale != zero_node && (scores()[k].shape == one_node) == is_one)
          list.add(scores()[k].shape);
    list.scores = list.moments;
    if (kind == pass_kind::hessian)
      for (const curvature& c : curvatures())
        if (active[c.k] && active[c.l]) list.add(c.term.shape);
    return list;
  }

  /// The nodes `stored` are given for each event as they are, without its weight.
  [[nodiscard]] recipe recipe_for(pass_kind kind, const moment_list& list, evaluation mode,
                                  std::span<const node_id> stored = {}) const {
    recipe r;
    graph& g = r.nodes;
    copier copy = for_evaluation(g_, g, mode);
    for (std::size_t i = 0; i < kept_.size() && mode == evaluation::fast; ++i)
      copy.keep(kept_[i], g.leaf(op::column, columns() + i));
    const node_id weight = weighted_ ? g.leaf(op::column, columns_) : one_node;
    // An event of weight 0 adds exactly 0, even where its density is.
    const auto times = [&](node_id w, node_id x) {
      const node_id term = g.multiply(w, x);
      return mode == evaluation::fast ? term : g.make(op::select, weight, term, zero_node);
    };
    node_id of_moments = weight;
    if (rows_ == row_kind::residual) {
      of_moments = g.multiply(g.constant(-1), copy(factor_));
      r.sums.push_back(g.multiply(g.constant(0.5), g.multiply(of_moments, copy(factor_))));
    } else {
      r.sums.push_back(
          times(weight, mode == evaluation::fast ? fast_logarithm(r, copy) : careful_logarithm(g, copy)));
    }
    for (const node_id moment : list.moments) r.sums.push_back(times(of_moments, copy(moment)));
    const node_id squares = rows_ == row_kind::bin ? copy(squares_) : g.multiply(weight, weight);
    r.stores = copy(stored);
    if (weighs_moments() && !stored.empty()) r.weights = {of_moments, weight, squares};
    if (mode == evaluation::fast && !(list.moments.empty() && stored.empty()))
      for (const node_id sum : hidden_sums(g_, summands_.empty() ? std::vector{factor_, exponent_} : summands_))
        r.checks.push_back({g.make(op::abs, copy(sum)), least_factor, 1 / least_factor});
    if (!has_outer_product(kind)) return r;
    for (const node_id score : list.scores) {
      r.left.push_back(times(kind == pass_kind::variance ? squares : weight, copy(score)));
      r.right.push_back(times(one_node, copy(score)));
    }
    return r;
  }

private:
  /// Whether ∂f/∂k is f, as for the logarithm of a normalisation. Its second derivatives are then the scores.
  bool only_scales(std::size_t k) {
    return rows_ != row_kind::residual && scores()[k].scale == one_node && scores()[k].shape == one_node;
  }

  /// Without weights, the factors go into a running product in place of a logarithm each.
  node_id fast_logarithm(recipe& r, copier& copy) const {
    for (const recipe::check& check : checks_) r.checks.push_back({copy(check.value), check.lo, check.hi});
    const node_id factor = copy(factor_);
    const node_id exponent = copy(exponent_);
    if (!weighted_) {
      if (factor != one_node) r.product = factor;
      return exponent;
    }
    if (factor != one_node) r.checks.push_back({factor, least_factor, 1 / least_factor});
    if (exponent != zero_node) r.checks.push_back({exponent, -largest, largest});
    return r.nodes.add(r.nodes.make(op::log, factor), exponent);
  }

  node_id careful_logarithm(graph& g, copier& copy) const {
    node_id logarithm = g.add(g.make(op::log, copy(factor_)), copy(exponent_));
    for (const recipe::check& check : checks_) {
      const node_id above = g.make(op::less_equal, g.constant(check.lo), copy(check.value));
      const node_id below = g.make(op::less_equal, copy(check.value), g.constant(check.hi));
      logarithm = g.make(op::select, g.make(op::min, above, below), logarithm, g.constant(not_a_number));
    }
    return logarithm;
  }

  graph g_;
  node_id factor_ = one_node;
  node_id exponent_ = zero_node;
  std::vector<recipe::check> checks_;
  std::size_t coefficients_;
  std::size_t columns_;
  bool weighted_;
  row_kind rows_ = row_kind::event;
  node_id squares_ = no_node;
  std::vector<node_id> summands_;
  std::vector<node_id> kept_;
  std::optional<std::vector<scaled>> scores_;
  std::optional<std::vector<curvature>> curvatures_;
};

} // namespace fusefit::detail
