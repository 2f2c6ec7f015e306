// Chooses the panels for the adaptive quadrature of `factor * exp(exponent)`.
//
// It starts from the boxes between the integrand's cuts. The worst panel is halved until the sum of the errors is
// within the tolerance.
#pragma once

#include <fusefit/detail/integrate/panel.hpp>
#include <fusefit/detail/integrate/partition.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class survey {
public:
  survey(const graph& g, node_id id) : survey(g, id, *g.attached(id).over) {}

  /// The uniform nodes whose values run() takes.
  [[nodiscard]] const std::vector<node_id>& coefficients() const { return body_.coefficients; }
  [[nodiscard]] const std::vector<panel>& panels() const { return panels_; }
  [[nodiscard]] std::size_t axes() const { return region_.axes.size(); }

  /// The value of a `cut_dummy` throughout a panel.
  [[nodiscard]] double tell(const cut_dummy& asked, const panel& p) const {
    return partitions_[asked.axis].piece_at(p.sides[asked.axis].middle()).ends[asked.side][asked.what];
  }

  /// Chooses the panels. Returns about the largest exponent; or NaN if the integrand has no finite integral, or
  /// infinity if all the panels allowed cannot reach the accuracy.
  double run(std::span<const double> coefficients) {
    if (last_ == outcome::out_of_panels && std::equal(coefficients.begin(), coefficients.end(), inputs_.begin()))
      return infinity;
    std::copy(coefficients.begin(), coefficients.end(), inputs_.begin());
    for (partition& axis : partitions_) axis.update(inputs_);
    inputs_.back() = find_scale();
    start_between_cuts();
    last_ = refine(integrand_, region_.most_panels);
    if (last_ == outcome::reached) {
      resolve_absent_terms();
      return inputs_.back();
    }
    panels_.clear();
    return last_ == outcome::out_of_panels ? infinity : not_a_number;
  }

private:
  enum class outcome : std::uint8_t { reached, not_finite, out_of_panels };

  survey(const graph& g, node_id id, region over)
      : region_(std::move(over)), body_(g, roots_of(g, id, axes())), inputs_(coefficients().size() + 1),
        parts_(for_evaluation(body_.nodes, fast_, evaluation::fast)(std::span{body_.roots}.first(2))),
        scaled_(fast_.multiply(
            parts_[0],
            fast_.make(op::exp, fast_.subtract(parts_[1], fast_.leaf(op::input, coefficients().size()))))),
        integrand_(fast_, scaled_, body_.columns, axes()), exponent_(tape{fast_, std::array{parts_[1]}}) {
    std::span<const node_id> switches = std::span{body_.roots}.subspan(2);
    for (std::size_t axis = 0; axis < axes(); ++axis) {
      const std::size_t count = switches_along(g, id, axis).size();
      partitions_.emplace_back(region_.axes[axis], body_.nodes, switches.first(count),
                               index_of(body_.columns, axis));
      switches = switches.subspan(count);
    }
    for (const node_id term : fast_.needed(std::array{scaled_})) {
      const node& scale = fast_[fast_.split(term).scale];
      if (fast_[term].varies() && scale.code == op::input && g[coefficients()[scale.datum]].differentiable)
        enrol<std::size_t>(scales_, scale.datum);
    }
    panels_.reserve(1024);
  }

  /// The factor, the exponent, and the switches of each axis.
  static std::vector<node_id> roots_of(const graph& g, node_id id, std::size_t axes) {
    std::vector<node_id> roots{g[id].operands[0], g[id].operands[1]};
    for (std::size_t axis = 0; axis < axes; ++axis) append(roots, switches_along(g, id, axis));
    return roots;
  }

  void start_between_cuts() {
    panels_.assign(1, {});
    for (std::size_t axis = 0; axis < axes(); ++axis) {
      const std::vector<partition::piece>& pieces = partitions_[axis].pieces();
      const std::size_t before = panels_.size();
      panels_.resize(before * pieces.size());
      for (std::size_t i = 0; i < panels_.size(); ++i) {
        panels_[i] = panels_[i % before];
        panels_[i].sides[axis] = pieces[i / before].range;
      }
    }
  }

  struct by_error {
    bool operator()(const panel& a, const panel& b) const { return a.error < b.error; }
  };

  /// Takes the panel with the largest error off the heap, and puts its halves on after `assess` has seen them.
  template <std::invocable<panel&> Assess>
  void halve_worst(Assess assess) {
    std::pop_heap(panels_.begin(), panels_.end(), by_error{});
    const panel whole = panels_.back();
    panels_.pop_back();
    for (const interval half : halves(whole.sides[whole.worst_axis])) {
      panel part = whole;
      part.sides[whole.worst_axis] = half;
      assess(part);
      panels_.push_back(part);
      std::push_heap(panels_.begin(), panels_.end(), by_error{});
    }
  }

  template <std::invocable<panel&> Assess>
  void assess_all(Assess assess) {
    for (panel& p : panels_) assess(p);
    std::make_heap(panels_.begin(), panels_.end(), by_error{});
  }

  /// Branch and bound for the largest exponent, until it is known to within 100.
  double find_scale() {
    double reached = -infinity;
    const auto bounds_on = [&](const panel& p) {
      exponent_.enclose(sides_of(p, body_.columns));
      return exponent_.bounds(0);
    };
    const auto assess = [&](panel& p) {
      p.error = bounds_on(p).hi;
      p.worst_axis = widest_side(p.sides, region_.axes);
      panel centre = p;
      for (interval& side : centre.sides) side = {side.middle(), side.middle()};
      reached = max(reached, bounds_on(centre).lo);
    };
    exponent_.set_inputs(inputs_);
    start_between_cuts();
    assess_all(assess);
    for (int splits = 0; panels_.front().error > reached + 100 && splits < 500; ++splits) halve_worst(assess);
    return std::isfinite(reached) ? reached : 0;
  }

  outcome refine(panel_integrator& integrate, std::size_t most_panels) {
    const auto assess = [&](panel& p) { integrate(p, region_.axes); };
    if (panels_.size() >= most_panels) return outcome::out_of_panels;
    integrate.set_inputs(inputs_);
    assess_all(assess);
    while (panels_.size() < most_panels) {
      double size = 0;
      double error = 0;
      for (const panel& p : panels_) {
        size += p.size;
        error += p.error;
      }
      // A factor that undoes a huge exponent, as in exp(x) / (1 + exp(x)), leaves nothing above the underflow.
      if (!std::isfinite(size) || (inputs_.back() > 680 && size > 0 && size < 1e-280)) return outcome::not_finite;
      if (error <= region_.tolerance * size) return outcome::reached;
      const interval side = panels_.front().sides[panels_.front().worst_axis];
      if (side.middle() == side.lo || side.middle() == side.hi) return outcome::not_finite;
      for (std::size_t splits = 1 + panels_.size() / 32; splits > 0; --splits) halve_worst(assess);
    }
    return outcome::out_of_panels;
  }

  /// A term whose scale is 0, such as an absent peak, leaves no trace in the integrand. It is all of the derivative
  /// with respect to that scale, so the panels must resolve it too.
  void resolve_absent_terms() {
    for (std::size_t i = 0; i < scales_.size(); ++i) {
      if (inputs_[scales_[i]] != 0) continue;
      absent_.resize(scales_.size());
      if (!absent_[i]) {
        const sparse_gradient slope = forward_derivatives{fast_, {scales_[i]}}(scaled_);
        absent_[i] = std::make_unique<panel_integrator>(fast_, slope.empty() ? zero_node : slope.front().second,
                                                        body_.columns, axes());
      }
      refine(*absent_[i], panels_.size() + 2000);
    }
  }

  region region_;
  loop_body body_;
  std::vector<double> inputs_; ///< the coefficients, then the scale
  graph fast_;
  std::vector<node_id> parts_; ///< the factor and the exponent
  node_id scaled_;
  panel_integrator integrand_;
  enclosure exponent_;
  std::vector<partition> partitions_;
  std::vector<std::size_t> scales_; ///< the coefficients that multiply a term, and depend on a parameter
  std::vector<std::unique_ptr<panel_integrator>> absent_; ///< for each of those that has been 0
  std::vector<panel> panels_;
  outcome last_ = outcome::reached;
};

} // namespace fusefit::detail
