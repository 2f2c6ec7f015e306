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

[[gnu::always_inline]] inline interval bound(const tape::step& s, const interval& a, const interval& b,
                                             const interval& c) {
  // The commonest operations are spared a call.
  if (s.code == op::add) return operation<op::add>::bounds(a, b);
  if (s.code == op::subtract) return operation<op::subtract>::bounds(a, b);
  if (s.code != op::multiply) return look_up_row<bounding_column>(s.code).bounds(a, b, c, s.values);
  if (s.operands[0] != s.operands[1]) return interval_product(a, b);
  return interval_product(magnitude(a), magnitude(a)); // a square is never negative
}

class enclosure {
public:
  explicit enclosure(tape formulas)
      : tape_(std::move(formulas)), point_(tape_.initial()), bounds_(point_.size()), hidden_(point_.size()),
        is_excused_(point_.size()) {}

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
      const auto [lo, hi] = is_on_one_branch_ && facts_of(s.code).discrete
                                ? interval{point_[s.result], point_[s.result]}
                                : bound(s, bounds_[a], bounds_[b], bounds_[c]);
      bounds_[s.result] = {lo, hi};
    }
  }

  /// From now on every switch keeps the branch that it takes at this point. For boxes that no cut runs through,
  /// which bounds alone may be too loose to tell.
  void keep_branches_of(std::span<const double> point) {
    for (const tape::source& column : tape_.columns()) point_[column.place] = point[column.number];
    tape_.run(point_);
    is_on_one_branch_ = true;
  }

  /// Finds the roots, logarithms and divisions that are singular in a box as small as rounding. Samples that crowd
  /// towards it show all that those do, so they hide nothing until forget_singularities(). Says if there are any.
  bool find_singularities(std::span<const interval> speck) {
    enclose(speck);
    bool found = false;
    for (const tape::step& s : tape_.steps())
      if (s.code == op::sqrt || s.code == op::log || s.code == op::log1p || s.code == op::divide) {
        const bool singular = bounds_[s.result].width() != 0 && !is_gentle(s);
        is_excused_[s.result] = static_cast<char>(singular);
        found = found || singular;
      }
    return found;
  }

  void forget_singularities() { std::fill(is_excused_.begin(), is_excused_.end(), 0); }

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

  /// The height of what samples of the last box could miss: peaks, steps and kinks.
  [[nodiscard]] double hidden(std::size_t formula) {
    for (const tape::step& s : tape_.steps()) hidden_[s.result] = hidden_in(s);
    return hidden_[tape_.outputs()[formula]];
  }

private:
  [[nodiscard]] bool is_gentle(const tape::step& s) const {
    if (s.code == op::add || s.code == op::multiply || (is_on_one_branch_ && facts_of(s.code).switches))
      return true;
    return look_up_row<bounding_column>(s.code).gentle(
        {bounds_[s.operands[0]], bounds_[s.operands[1]], bounds_[s.result], s.values});
  }

  [[nodiscard]] double hidden_in(const tape::step& s) const {
    const auto [a, b, c] = s.operands;
    const double all = bounds_[s.result].lo == bounds_[s.result].hi ? 0 : bounds_[s.result].width();
    if (all == 0 || (is_excused_[s.result] == 0 && !is_gentle(s))) return all;
    if (hidden_[a] == 0 && hidden_[b] == 0 && hidden_[c] == 0) return 0;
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
  std::vector<char> is_excused_;
  bool is_on_one_branch_ = false;
};

} // namespace fusefit::detail
