#pragma once

#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Holds an antiderivative's differences to the quadrature of its formula, on parts of the range. That finds a
/// wrong slope, and also a jump between the branches of an antiderivative whose slope is right.
class antiderivative_check {
public:
  antiderivative_check(const model_node& shape, const expression& primitive)
      : name_(shape.name), x_(shape.over.front()), given_(observables_of({shape.form.value(), primitive})),
        parameters_(parameters_of({shape.form.value(), primitive})) {
    std::erase(given_, x_);
    std::vector<expression> stand_ins;
    for (const observable& c : given_) stand_ins.push_back(probes_.emplace_back(c.name(), 0));
    const expression lo = probes_.emplace_back("lo", 0);
    const expression hi = probes_.emplace_back("hi", 0);
    const auto at = [&](const expression& e, const expression& where) {
      return substitute(substitute(e, {x_}, {where}), given_, stand_ins);
    };
    const expression between = lo + (hi - lo) * placeholder(op::dummy, 0);
    const scaled_integral mean =
        quadrature(at(shape.form.factor, between), at(shape.form.exponent(), between), {{{{0, 1}}}, 1e-8, 500});
    formulas_ = {(hi - lo) * mean.value * exp(mean.scale), at(primitive, lo), at(primitive, hi)};
  }

  [[nodiscard]] const std::vector<parameter>& parameters() const { return parameters_; }

  /// Parts on which a short quadrature fails, such as one with a pole, are taken on trust.
  std::string operator()(const parameter_point& point) const {
    std::vector<parameter> inputs = point.parameters;
    append(inputs, probes_);
    std::vector<double> start = point.values;
    append(start, probe_point(given_, 0));
    append(start, {span_of(x_).lo, span_of(x_).hi});
    model_graph g{inputs, {start}};
    const std::vector<node_id> roots = g(formulas_);
    scalar_program program{g.nodes(), roots};
    for (std::size_t line = 0; line < (given_.empty() ? 1 : 3); ++line) {
      std::vector<double> values = point.values;
      append(values, probe_point(given_, line));
      values.resize(inputs.size());
      std::vector<part> parts;
      double size = 0;
      for (const interval window : x_.windows())
        for (std::size_t k = 1; k < cuts.size(); ++k) {
          const interval range{std::lerp(window.lo, window.hi, cuts[k - 1]),
                               std::lerp(window.lo, window.hi, cuts[k])};
          values[values.size() - 2] = range.lo;
          values.back() = range.hi;
          const std::span<const double> found = program.run(values);
          if (std::isfinite(found[0]))
            size += std::abs(parts.emplace_back(part{range, found[0], {found[1], found[2]}}).integral);
        }
      for (const auto& [range, integral, ends] : parts)
        if (std::abs(ends.width() - integral) > 1e-6 * size + 1e-12 * magnitude(ends).hi)
          return concat(name_, ": the antiderivative is not that of the formula: from ", significant(range.lo, 6),
                        " to ", significant(range.hi, 6), " it rises by ", significant(ends.width(), 7),
                        ", but the formula's integral is ", significant(integral, 7), where(point));
    }
    return {};
  }

private:
  /// Uneven, so that no symmetry of the formula can hide a mistake.
  static constexpr std::array cuts{0.0, 0.13, 0.31, 0.47, 0.71, 0.89, 1.0};

  struct part {
    interval range;
    double integral = 0;
    interval ends; ///< the antiderivative's values
  };

  [[nodiscard]] std::string where(const parameter_point& point) const {
    const std::string values = join(parameters_, ", ", [&](const parameter& p) {
      return concat(p.name(), " = ", significant(point.values[place_of(point.parameters, p)], 6));
    });
    return values.empty() ? "" : ", at " + values;
  }

  std::string name_;
  observable x_;
  std::vector<observable> given_;
  std::vector<parameter> parameters_;
  std::vector<parameter> probes_; ///< stand for the conditions, and the ends of a part
  std::vector<expression> formulas_;
};

/// The claim that `primitive` is the antiderivative of a shape's formula, for fits to check at their minimum.
///
/// Throws if it is false at the declared values, or on both sides of them, where it may hold by chance.
inline claim antiderivative_claim(const model_node& shape, const expression& primitive) {
  antiderivative_check check{shape, primitive};
  const parameter_point declared{check.parameters(), {}};
  const auto beside = [&](double side) {
    parameter_point moved = declared;
    for (std::size_t i = 0; i < moved.values.size(); ++i) {
      const parameter& p = moved.parameters[i];
      const double step = (0.02 + 0.01 / static_cast<double>(i + 1)) * (p.value() != 0 ? std::abs(p.value()) : 1);
      if (!p.fixed()) moved.values[i] = std::clamp(p.value() + side * step, p.min(), p.max());
    }
    return check(moved);
  };
  std::string fault = check(declared);
  if (fault.empty() && !beside(-1).empty()) fault = beside(1);
  if (!fault.empty()) throw model_error(fault);
  return check;
}

} // namespace fusefit::detail
