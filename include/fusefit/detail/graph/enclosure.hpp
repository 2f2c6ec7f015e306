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

/// An operation's bounds, and its rule for where it is gentle.
struct bounding {
  interval (*bounds)(interval, interval, interval, const lookup_table*) = nullptr;
  bool (*gentle)(const ranges_at_step&) = nullptr;
};

template <op Code>
struct bounding_column {
  static interval of(interval a, [[maybe_unused]] interval b, [[maybe_unused]] interval c,
                     [[maybe_unused]] const lookup_table* table) {
    if constexpr (is_lookup(Code))
      return operation<Code>::bounds(*table, a);
    else if constexpr (arity(Code) == 1)
      return operation<Code>::bounds(a);
    else if constexpr (arity(Code) == 2)
      return operation<Code>::bounds(a, b);
    else
      return operation<Code>::bounds(a, b, c);
  }

  static constexpr bounding entry() {
    if constexpr (is_computed(facts_of(Code))) return {of, operation<Code>::gentle};
    return {};
  }
};

inline interval bound(const tape::step& s, interval a, interval b, interval c) {
  if (s.code == op::multiply && s.operands[0] == s.operands[1]) a = b = magnitude(a); // a square is never negative
  return look_up_row<bounding_column>(s.code).bounds(a, b, c, s.values);
}

inline bool is_gentle(const tape::step& s, interval a, interval b, interval result) {
  return look_up_row<bounding_column>(s.code).gentle({a, b, result});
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
      bounds_[s.result] = facts_of(s.code).discrete ? found : widened(found);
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
