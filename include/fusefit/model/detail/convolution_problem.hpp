// The two formulas of a convolution, and its integral at one point.
#pragma once

#include <fusefit/math/detail/interval_arithmetic.hpp>
#include <fusefit/model/detail/factored.hpp>

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A formula in one observable, whose range says nothing about where it is used.
struct line_shape {
  factored density;
  observable along;

  [[nodiscard]] factored at(const expression& x) const {
    return {substitute(density.factor, {along}, {x}), {substitute(density.exponent(), {along}, {x})}};
  }

  /// The same, with the tables of any convolution in it covering the span of its observable.
  [[nodiscard]] line_shape with_wide_tables() const {
    const interval range = span_of(along);
    std::map<const region*, std::shared_ptr<const region>> wider;
    const auto widen = [&](const term& t) -> std::optional<expression> {
      if (t.code != op::tabulated || !t.operands[1].root().has_observable) return std::nullopt;
      region over = *t.attached.over;
      over.axes.front().front() =
          hull({range.lo, range.hi, over.axes.front().front().lo, over.axes.front().front().hi});
      const auto known =
          wider.try_emplace(t.attached.over.get(), std::make_shared<const region>(std::move(over))).first;
      return record(op::tabulated, {t.operands[0], t.operands[1]}, {.over = known->second});
    };
    return {{rewritten(density.factor, &term::has_survey, widen),
             {rewritten(density.exponent(), &term::has_survey, widen)}},
            along};
  }
};

struct convolution_problem {
  line_shape signal;
  line_shape kernel; ///< whose observable's windows are the offsets

  /// The same, ready for any x in a range. The signal's observable then spans all that the offsets reach from
  /// there, so that an integral which is interpolated in it holds throughout.
  [[nodiscard]] convolution_problem on(interval range) const {
    const interval offsets = span_of(kernel.along);
    const observable u{"the reach of " + kernel.along.name(), range.lo - offsets.hi, range.hi - offsets.lo};
    return {line_shape{signal.at(u), u}.with_wide_tables(), kernel.with_wide_tables()};
  }

  [[nodiscard]] scaled_integral at(const expression& x, region how) const {
    factored product = signal.at(x - kernel.along);
    product.factor *= kernel.density.factor;
    append(product.exponents, kernel.density.exponents);
    return quadrature(std::move(product), {kernel.along}, std::move(how));
  }

  [[nodiscard]] std::vector<parameter> parameters() const {
    return parameters_of({signal.density.value(), kernel.density.value()});
  }
};

} // namespace fusefit::detail
