// Interval arithmetic on a tape: bounds on a formula over a whole box, which no sampling could give.
//
// Quadrature finds narrow peaks with it, generation takes its envelope from it, and a fit proves with it that a
// density is nowhere negative. Bounds are not rounded outwards; callers leave a margin.
#pragma once

#include <fusefit/detail/graph/tape.hpp>
#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr interval anything{-infinity, infinity};

inline interval hull(std::initializer_list<double> values) {
  if (std::ranges::any_of(values, [](double v) { return std::isnan(v); })) return anything;
  return {std::min(values), std::max(values)};
}

inline interval interval_product(interval a, interval b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0.0 : x * y; };
  return hull({times(a.lo, b.lo), times(a.lo, b.hi), times(a.hi, b.lo), times(a.hi, b.hi)});
}

inline interval interval_sine(interval a) {
  const auto reaches = [&](double phase) {
    return !(phase + 2 * pi * std::ceil((a.lo - phase) / (2 * pi)) > a.hi);
  };
  const interval ends = hull({std::sin(a.lo), std::sin(a.hi)});
  return {reaches(-pi / 2) ? -1 : ends.lo, reaches(pi / 2) ? 1 : ends.hi};
}

inline interval interval_lookup(const tape::step& s, interval a) {
  if (s.code == op::bin) return {look_up(s.code, *s.values, a.lo), look_up(s.code, *s.values, a.hi)};
  const auto at = [&](double x) {
    return s.values->begin() +
           static_cast<std::ptrdiff_t>(std::clamp(x, 0.0, static_cast<double>(s.values->size() - 1)));
  };
  const auto [least, most] = std::minmax_element(at(a.lo), at(a.hi) + 1);
  return {*least, *most};
}

/// Voigt's function falls with |x|, and changes with y no faster than y changes.
inline interval interval_voigt(interval x, interval y) {
  if (!(y.lo > 0)) return {0, 1};
  const interval distance = magnitude(x);
  const double spread = y.hi / y.lo;
  return hull({voigt_formula(distance.hi, y.lo) / spread, voigt_formula(distance.lo, y.lo) * spread});
}

inline interval bound(const tape::step& s, interval a, interval b, interval c) {
  const auto truth = [](bool always, bool ever) { return interval{always ? 1.0 : 0.0, ever ? 1.0 : 0.0}; };
  const auto monotonic = [&](double from) {
    return hull({apply(s.code, std::max(a.lo, from), b.lo), apply(s.code, std::max(a.hi, from), b.hi)});
  };
  switch (s.code) {
  case op::add: return hull({a.lo + b.lo, a.hi + b.hi});
  case op::subtract: return hull({a.lo - b.hi, a.hi - b.lo});
  case op::multiply:
    return s.operands[0] == s.operands[1] ? interval_product(magnitude(a), magnitude(a)) : interval_product(a, b);
  case op::divide: return b.lo < 0 && b.hi >= 0 ? anything : interval_product(a, {1 / b.hi, 1 / (b.lo + 0.0)});
  case op::less: return truth(a.hi < b.lo, a.lo < b.hi);
  case op::less_equal: return truth(a.hi <= b.lo, a.lo <= b.hi);
  case op::equal: return truth(a.width() == 0 && a == b, a.lo <= b.hi && b.lo <= a.hi);
  case op::select: return a.lo == a.hi ? (a.lo != 0 ? b : c) : hull({b.lo, b.hi, c.lo, c.hi});
  case op::abs: return magnitude(a);
  case op::sin: return interval_sine(a);
  case op::cos: return interval_sine({a.lo + pi / 2, a.hi + pi / 2});
  case op::voigt: return interval_voigt(a, b);
  case op::dawson:
    return a.contains(0.9241388730045918) ? interval{0, 0.5410442246351818} : monotonic(0); // its peak
  case op::bin:
  case op::entry: return interval_lookup(s, a);
  case op::sqrt:
  case op::log:
  case op::erfcx: return monotonic(0);
  case op::log1p: return monotonic(-1);
  default: return monotonic(-infinity);
  }
}

/// Whether an operation is so gentle over these operands that a few samples show all that it does.
inline bool is_gentle(const tape::step& s, interval a, interval b, interval result) {
  const auto clear_of_zero = [](interval x) { return magnitude(x).hi <= 16 * magnitude(x).lo; };
  switch (s.code) {
  case op::add:
  case op::subtract:
  case op::multiply: return true;
  case op::divide: return clear_of_zero(b);
  case op::sqrt:
  case op::log: return clear_of_zero(a);
  case op::log1p: return clear_of_zero({1 + a.lo, 1 + a.hi});
  case op::abs: return a.lo >= 0 || a.hi <= 0;
  case op::min:
  case op::max: return a.hi <= b.lo || b.hi <= a.lo;
  case op::select: return a.width() == 0;
  case op::voigt: return clear_of_zero(result) || a.width() <= 2;
  case op::atan:
  case op::asinh:
  case op::erfcx:
  case op::dawson: return a.width() <= 8 || clear_of_zero(a);
  default: return !is_comparison(s.code) && !is_lookup(s.code) && a.width() <= 8;
  }
}

class enclosure {
public:
  explicit enclosure(tape formulas)
      : tape_(std::move(formulas)), point_(tape_.initial()), bounds_(point_.size()), hidden_(point_.size()) {}

  void set_inputs(std::span<const double> inputs) {
    tape_.set_inputs(point_, inputs);
    tape_.run(point_);
    for (std::size_t i = 0; i < point_.size(); ++i) bounds_[i] = hull({point_[i]});
  }

  /// Bounds every formula over a box, given as an interval for each column.
  void enclose(std::span<const interval> sides) {
    for (const tape::source& column : tape_.columns()) bounds_[column.place] = sides[column.number];
    for (const tape::step& s : tape_.steps()) {
      const auto [a, b, c] = s.operands;
      bounds_[s.result] = bound(s, bounds_[a], bounds_[b], bounds_[c]);
      hidden_[s.result] = hidden_in(s);
    }
  }

  /// The same with every number widened by its rounding, so that the bounds hold the exact values.
  void enclose_with_rounding(std::span<const interval> sides) {
    const auto widened = [](interval a) {
      return interval{a.lo * (1 - std::copysign(8 * epsilon, a.lo)), a.hi * (1 + std::copysign(8 * epsilon, a.hi))};
    };
    for (const tape::source& column : tape_.columns()) bounds_[column.place] = widened(sides[column.number]);
    for (const tape::step& s : tape_.steps()) {
      const auto [a, b, c] = s.operands;
      const interval found = bound(s, bounds_[a], bounds_[b], bounds_[c]);
      bounds_[s.result] = is_comparison(s.code) || is_lookup(s.code) ? found : widened(found);
    }
  }

  [[nodiscard]] interval bounds(std::size_t formula) const { return bounds_[tape_.outputs()[formula]]; }

  /// The height of what samples of the box could miss: peaks, steps and kinks.
  [[nodiscard]] double hidden(std::size_t formula) const { return hidden_[tape_.outputs()[formula]]; }

private:
  [[nodiscard]] double hidden_in(const tape::step& s) const {
    const auto [a, b, c] = s.operands;
    const double all = bounds_[s.result].lo == bounds_[s.result].hi ? 0 : bounds_[s.result].width();
    if (all == 0 || !is_gentle(s, bounds_[a], bounds_[b], bounds_[s.result])) return all;
    const auto times = [&](std::size_t rough, std::size_t other) {
      return hidden_[rough] == 0 ? 0 : hidden_[rough] * magnitude(bounds_[other]).hi;
    };
    const auto share = [&](std::size_t x) {
      return hidden_[x] == 0 ? 0 : min(1.0, hidden_[x] / bounds_[x].width());
    };
    switch (s.code) {
    case op::add:
    case op::subtract: return min(all, hidden_[a] + hidden_[b]);
    case op::multiply: return min(all, times(a, b) + times(b, a));
    case op::select: return hidden_[bounds_[a].lo != 0 ? b : c];
    default: return all * max(share(a), arity(s.code) == 2 ? share(b) : 0.0);
    }
  }

  tape tape_;
  std::vector<double> point_;
  std::vector<interval> bounds_;
  std::vector<double> hidden_;
};

} // namespace fusefit::detail
