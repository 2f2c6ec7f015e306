// Chooses the panels for the adaptive quadrature of `factor * exp(exponent)`.
#pragma once

#include <fusefit/detail/integrate/exponent_scale.hpp>
#include <fusefit/detail/integrate/nested_rule.hpp>
#include <fusefit/detail/integrate/tabulation.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The fault of an integral whose way was chosen for other values of the inputs, and does not suit the present
/// ones.
inline constexpr double needs_new_plan = -infinity;

class survey {
public:
  survey(const graph& g, node_id id)
      : region_(*g.attached(id).over), body_(g, roots_of(g, id), first_numbers(axes())),
        inputs_(coefficients().size() + 1),
        parts_(for_evaluation(body_.nodes, fast_, evaluation::fast)(std::span{body_.roots}.first(2))),
        scaled_(fast_.multiply(
            parts_[0],
            fast_.make(op::exp, fast_.subtract(parts_[1], fast_.leaf(op::input, coefficients().size()))))),
        integrand_(fast_, scaled_, region_), scale_(fast_, parts_[1], region_.axes),
        cuts_(body_.nodes, switches_in_body(g, id), region_.axes, region_.steepest),
        peaks_(fast_, axes() > 1 ? scaled_ : zero_node, region_.axes) {
    for (const node_id term : fast_.needed(std::array{scaled_})) {
      const node& scale = fast_[fast_.split(term).scale];
      if (fast_[term].varies() && scale.code == op::input && scale.datum < coefficients().size() &&
          g[coefficients()[scale.datum]].differentiable)
        enrol<std::size_t>(scales_, scale.datum);
    }
    inputs_.resize(inputs_.size() + scales_.size());
    for (const node_id term : fast_.needed(std::array{scaled_}))
      if (fast_[term].code == op::series && fast_.attached(term).over)
        enrol(sources_, fast_.attached(term).over->tables);
  }

  survey(const survey&) = delete;
  survey(survey&&) = delete;
  survey& operator=(const survey&) = delete;
  survey& operator=(survey&&) = delete;
  ~survey() = default;

  /// The uniform nodes whose values run() takes.
  [[nodiscard]] const std::vector<node_id>& coefficients() const { return body_.coefficients; }
  [[nodiscard]] std::size_t axes() const { return region_.axes.size(); }
  [[nodiscard]] const nested_rule& rule() const { return rule_; }

  /// Chooses the panels. Returns about the largest exponent; or NaN if the integrand has no finite integral, or
  /// infinity if all the panels allowed cannot reach the accuracy, or `needs_new_plan` for a boundary that is too
  /// steep.
  double run(std::span<const double> coefficients) {
    std::fill(std::copy(coefficients.begin(), coefficients.end(), inputs_.begin()), inputs_.end(), 0);
    cuts_.set_inputs(inputs_);
    const double scale = inputs_[coefficients.size()] = scale_(inputs_, cuts_.pieces(0, {}));
    peaks_.set_inputs(inputs_);
    set_breaks();
    const nested_rule::outcome found = refine(integrand_);
    if (cuts_.is_steep()) return needs_new_plan;
    if (found == nested_rule::outcome::out_of_panels) return infinity;
    const double size = rule_.total().size;
    // A factor that undoes a huge exponent, as in exp(x) / (1 + exp(x)), leaves nothing above the underflow.
    if (found != nested_rule::outcome::reached || (scale > 680 && size > 0 && size < 1e-280)) return not_a_number;
    resolve_absent_terms(size);
    return scale;
  }

private:
  /// The factor, the exponent, and the switches.
  static std::vector<node_id> roots_of(const graph& g, node_id id) {
    std::vector<node_id> roots{g[id].operands[0], g[id].operands[1]};
    append(roots, cutting_switches_of(g, g[id].used()));
    return roots;
  }

  /// In the order in which moving_points has them.
  [[nodiscard]] std::vector<integrand_switch> switches_in_body(const graph& g, node_id id) const {
    std::vector<integrand_switch> switches = integrand_switches(g, g[id].used(), op::dummy);
    for (std::size_t k = 0; k < switches.size(); ++k) switches[k].id = body_.roots[2 + k];
    return switches;
  }

  /// The derivatives of a table may have features that its values, and so the integrand, lack.
  void set_breaks() {
    std::vector<double>& breaks = rule_.breaks();
    breaks.clear();
    for (const auto& source : sources_) append(breaks, source->edges_of_derivatives());
    std::ranges::sort(breaks);
  }

  nested_rule::outcome refine(line_integrand& integrand) {
    integrand.set_inputs(inputs_);
    return rule_.run(integrand);
  }

  /// A term whose scale is 0, such as an absent peak, leaves no trace in the integrand. It is all of the derivative
  /// with respect to that scale, so the panels must resolve it too. They are chosen again for an integrand that has
  /// each such term at about its own size.
  void resolve_absent_terms(double size) {
    const std::span<double> amounts = std::span{inputs_}.last(scales_.size());
    const auto resolves = [&](line_integrand& integrand) {
      cuts_.set_inputs(inputs_); // with a new budget
      return refine(integrand) == nested_rule::outcome::reached;
    };
    bool has_run = false;
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      if (inputs_[scales_[i]] != 0 || !is_in_value(i)) continue;
      has_run = true;
      amounts[i] = 1;
      const bool is_fine = resolves(absent_term(i)) && rule_.total().size > 0;
      // An odd share, so that it cancels nothing.
      amounts[i] = is_fine ? (size > 0 ? size : 1) / (pi * rule_.total().size) : 0;
    }
    if (has_run && !resolves(absent_term(scales_.size()))) resolves(integrand_);
  }

  /// The integrand's derivatives in the scales.
  const sparse_gradient& slopes() {
    if (!slopes_) slopes_ = forward_derivatives{fast_, scales_}(scaled_);
    return *slopes_;
  }

  /// Not so a scale that only moves a boundary.
  bool is_in_value(std::size_t scale) {
    return std::ranges::binary_search(slopes(), scale, {}, &sparse_gradient::value_type::first);
  }

  /// The term of one scale; or after the last, the integrand with all of them.
  line_integrand& absent_term(std::size_t which) {
    absent_.resize(scales_.size() + 1);
    if (absent_[which]) return *absent_[which];
    node_id sum = which < scales_.size() ? zero_node : scaled_;
    for (const auto& [i, slope] : slopes()) {
      const node_id amount = fast_.leaf(op::input, coefficients().size() + 1 + i);
      if (i == which || which == scales_.size())
        sum = fast_.add(sum, fast_.make(op::select, amount, fast_.multiply(amount, slope), zero_node));
    }
    return *(absent_[which] = std::make_unique<line_integrand>(fast_, sum, region_));
  }

  region region_;
  loop_body body_;
  std::vector<double> inputs_; ///< the coefficients, the scale, and then the amount of each absent term
  graph fast_;
  std::vector<node_id> parts_; ///< the factor and the exponent
  node_id scaled_;
  line_integrand integrand_;
  exponent_scale scale_;
  partition cuts_;
  peak_finder peaks_;
  nested_rule rule_{region_, cuts_, peaks_};
  std::vector<std::shared_ptr<table_source>> sources_; ///< of the tables that it looks up
  std::vector<std::size_t> scales_; ///< the coefficients that multiply a term, and depend on a parameter
  std::optional<sparse_gradient> slopes_;
  std::vector<std::unique_ptr<line_integrand>> absent_;
};

} // namespace fusefit::detail
