// The axes of a quadrature, cut into pieces on which the integrand is smooth.
//
// An axis is cut where a switch changes branch along it. An outer axis is also cut at each *corner*: a place where
// the cuts of the axes inside it change in number or order, because a boundary turns round, or meets another or the
// end of a range. The inner integral has a root or a kink there.
#pragma once

#include <fusefit/detail/integrate/cuts.hpp>
#include <fusefit/detail/integrate/landmarks.hpp>
#include <fusefit/detail/integrate/piece.hpp>
#include <fusefit/detail/math/random.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace fusefit::detail {

class partition {
public:
  /// The columns of `g` are the axes, and `switches` are nodes of it. It gains a few more.
  partition(graph& g, std::vector<integrand_switch> switches, const std::vector<windows>& axes, double steepest = 0)
      : moves_(any_moves(switches)), steepest_(steepest), switches_(std::move(switches)) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      lines_.push_back({axes[axis], bends_inner_cuts(switches_, axis)});
      lines_.back().cuts.reserve(switches_.empty() ? 0 : 64);
      lines_.back().pieces.reserve(axes[axis].size() + lines_.back().cuts.capacity());
    }
    for (const integrand_switch& s : switches_) {
      const node_id gap = gap_of(g, s.id);
      std::vector<node_id> slopes;
      for (std::size_t axis = 0; axis < axes.size(); ++axis)
        slopes.push_back(moves_ ? slope_along(g, gap, axis) : gap);
      searches_.push_back({cut_search{g, s.id, s.axes.back()}, point_function{g, slopes}});
      has_inputs_ = has_inputs_ || !leaves_under(g, std::array{s.id}, op::input).empty();
      if (!s.is_curved()) continue;
      lines_[s.axes.back()].is_same_everywhere = false;
      for (const node_id height : {gap, g.subtract(zero_node, gap)}) islands_.emplace_back(g, height, axes);
    }
  }

  /// Whether an input has a say in any cut. If not, the pieces know nothing of how their ends move.
  [[nodiscard]] bool moves() const { return moves_; }

  /// Whether a boundary that moves has been found to lie along the lines.
  [[nodiscard]] bool is_steep() const { return is_steep_; }
  /// Then the pieces lack some corners.
  [[nodiscard]] bool has_given_up() const { return is_steep_ || patterns_ > most_patterns; }

  void set_inputs(std::span<const double> inputs) {
    is_steep_ = false;
    patterns_ = 0;
    for (search& s : searches_) {
      s.cuts.set_inputs(inputs);
      s.slopes.set_inputs(inputs);
    }
    for (hill& h : islands_) h.set_inputs(inputs);
    for (line& l : lines_) l.is_known = l.is_known && !has_inputs_;
  }

  /// On the line along `axis` through a point. They stay valid until this axis or one outside it is asked for.
  const std::vector<piece>& pieces(std::size_t axis, const coordinates& through) {
    line& l = lines_[axis];
    if (l.is_known) return l.pieces;
    l.cuts.clear();
    for (std::size_t k = 0; k < switches_.size(); ++k)
      if (switches_[k].axes.back() == axis) add_cuts_of(k, through);
    if (l.has_corners) add_corners(axis, through);
    std::sort(l.cuts.begin(), l.cuts.end(), [](const cut& a, const cut& b) { return a.range.lo < b.range.lo; });
    cut_windows(axis, through);
    // Lines on either side of a steep boundary have the same cuts, but not the same branch.
    for (std::size_t k = 0; k < switches_.size(); ++k)
      if (switches_[k].axes.back() == axis && switches_[k].is_curved())
        l.pattern = scramble(l.pattern + std::bit_cast<std::uint64_t>(
                                             searches_[k].cuts.branch_at(inside_of(l.pieces.front().range))));
    l.is_known = l.has_corners ? axis == 0 && !has_given_up() : l.is_same_everywhere;
    return l.pieces;
  }

private:
  /// Corners are found to this share of their window.
  static constexpr double sharpness = 1e-13;
  /// The lines that are looked at to find them: a few seconds of work.
  static constexpr std::size_t most_patterns = 2'000'000;

  struct cut {
    interval range;
    cut_motion motion;
    std::uint64_t name = 0; ///< stays the same as the line moves
    bool is_corner = false;
  };

  struct search {
    cut_search cuts;
    point_function slopes; ///< of the gap, along each axis
  };

  struct line {
    windows whole;
    bool has_corners = false;
    bool is_same_everywhere = true;
    bool is_known = false;
    std::vector<cut> cuts{};
    std::vector<piece> pieces{};
    std::vector<double> probes{};
    std::uint64_t pattern = 0; ///< stands for its first branches, and the names of its cuts in their order
  };

  void add_cuts_of(std::size_t k, coordinates point) {
    const std::size_t axis = switches_[k].axes.back();
    search& s = searches_[k];
    for (const interval range : s.cuts(point, lines_[axis].whole)) {
      const double upper_branch = max(s.cuts.branch_at(range.lo), s.cuts.branch_at(range.hi));
      cut& made = lines_[axis].cuts.emplace_back(cut{range, cut_motion::staying(axis, point, range.lo),
                                                     scramble(k) + std::bit_cast<std::uint64_t>(upper_branch)});
      if (!moves_ || !switches_[k].is_followed()) continue;
      for (const double x : {range.lo, range.hi}) {
        point[axis] = x;
        s.slopes(point);
        const double leverage = 1 / s.slopes.result(axis);
        if (!std::isnormal(leverage)) continue;
        made.motion = {.point = point, .levers = {{{k, leverage}}}};
        for (std::size_t a = 0; a <= axis; ++a) made.motion.normal[a] = leverage * s.slopes.result(a);
      }
    }
  }

  /// Several switches often share a cut. The innermost one that moves speaks for all.
  static cut merged(const cut& a, const cut& b) {
    const auto rank = [](const cut& c) {
      return std::tuple{c.motion.stays(), c.is_corner, c.motion.levers.front().of};
    };
    const cut& speaker = rank(b) < rank(a) ? b : a;
    return {{a.range.lo, std::max(a.range.hi, b.range.hi)},
            speaker.motion,
            std::min(a.name, b.name),
            a.is_corner || b.is_corner};
  }

  void cut_windows(std::size_t axis, const coordinates& through) {
    line& l = lines_[axis];
    l.pieces.clear();
    l.pattern = 0;
    auto next = l.cuts.begin();
    for (const interval window : l.whole) {
      const auto touch = [&](const cut& a, const cut& b) {
        const double blur = a.is_corner || b.is_corner ? 10 * sharpness * window.width() : 0;
        return b.range.lo - a.range.hi <= blur + 8 * resolution_at(a.range.hi, window);
      };
      const auto end_at = [&](double x) { return cut{{x, x}, cut_motion::staying(axis, through, x)}; };
      const cut first = end_at(window.lo);
      const cut last = end_at(window.hi);
      cut below = first;
      const auto add_piece = [&](const cut& above) {
        piece& made = l.pieces.emplace_back(piece{{below.range.hi, above.range.lo}, {below.motion, above.motion}});
        // A piece may be little wider than the blur of its corners, and must stretch by its own width.
        if (below.is_corner) made.ends[0].point[axis] = made.range.lo;
        if (above.is_corner) made.ends[1].point[axis] = made.range.hi;
        l.pattern = scramble(l.pattern + above.name + 1);
        below = above;
      };
      while (next != l.cuts.end() && next->range.hi <= window.hi) {
        cut here = *next++;
        for (; next != l.cuts.end() && touch(here, *next); ++next) here = merged(here, *next);
        if (!touch(first, here) && !touch(here, last)) add_piece(here);
      }
      add_piece(last);
    }
  }

  /// That of the line inside `axis` at x. Its corners say where the lines inside it change, but not from what to
  /// what.
  std::uint64_t pattern_at(std::size_t axis, coordinates point, double x) {
    ++patterns_;
    point[axis] = x;
    const std::vector<piece>& parts = pieces(axis + 1, point);
    std::uint64_t pattern = lines_[axis + 1].pattern;
    if (axis != 0 || lines_.size() == 2) return pattern;
    for (const piece& part : parts) pattern = scramble(pattern) + pattern_at(1, point, inside_of(part.range));
    return pattern;
  }

  /// The i-th of some even steps that avoid round numbers.
  static double probe_in(interval window, int i, int steps) {
    return window.lo + window.width() * (i + 1 / pi) / steps;
  }

  /// Compares the inner lines at some even steps, and through the middle of each island.
  void add_corners(std::size_t axis, const coordinates& through) {
    constexpr int steps = 12;
    line& l = lines_[axis];
    l.probes.clear();
    for (hill& h : islands_)
      if (h.depends_on(axis) && h.climb(std::span{through}.first(axis)) > 0) l.probes.push_back(h.summit(axis));
    for (const interval window : l.whole)
      for (int i = 0; i < steps; ++i) l.probes.push_back(probe_in(window, i, steps));
    std::sort(l.probes.begin(), l.probes.end());
    for (const interval window : l.whole) {
      const double margin = 100 * sharpness * window.width();
      double from = window.lo + margin;
      std::uint64_t before = pattern_at(axis, through, from);
      const auto go_to = [&](double x) {
        const std::uint64_t after = pattern_at(axis, through, x);
        bisect(axis, through, window, {std::exchange(from, x), x}, std::exchange(before, after), after);
      };
      for (const double x : l.probes)
        if (x > from && x < window.hi - margin) go_to(x);
      go_to(window.hi - margin);
    }
  }

  void bisect(std::size_t axis, const coordinates& through, interval window, interval part, std::uint64_t first,
              std::uint64_t last) {
    constexpr std::size_t most_corners = 4096; // beyond those, the panels have to find them
    std::vector<cut>& cuts = lines_[axis].cuts;
    if (first == last || cuts.size() > most_corners || has_given_up()) return;
    if (part.width() <= sharpness * window.width() + 2 * resolution_at(part.middle(), window)) {
      look_for_steep_boundary(axis, through, part.middle(), steepest_ * window.width());
      if (axis + 3 == lines_.size()) look_for_steep_edge(through, part.middle(), steepest_ * window.width());
      cuts.push_back({part, motion_of_corner(axis, through, part), 0, true});
      return;
    }
    const std::uint64_t middle = pattern_at(axis, through, part.middle());
    bisect(axis, through, window, {part.lo, part.middle()}, first, middle);
    bisect(axis, through, window, {part.middle(), part.hi}, middle, last);
  }

  /// Such a boundary takes a fair share of the inner lines from one branch to the other, all near one corner.
  void look_for_steep_boundary(std::size_t axis, coordinates point, double corner, double reach) {
    for (std::size_t inner = axis + 1; inner < lines_.size(); ++inner)
      point[inner] = inside_of(lines_[inner].whole.front());
    for (std::size_t k = 0; k < switches_.size() && reach > 0; ++k) {
      const integrand_switch& s = switches_[k];
      if (!s.moves || s.axes.back() <= axis || !contains(s.axes, axis)) continue;
      const auto branch_at = [&](double x) {
        point[axis] = x;
        return searches_[k].cuts.mean_branch(point, lines_[s.axes.back()].whole);
      };
      is_steep_ = is_steep_ || std::abs(branch_at(corner + reach) - branch_at(corner - reach)) > 0.1;
    }
  }

  /// With three axes, the edge in which two boundaries meet can lie along the middle lines as well. Many of the
  /// innermost lines then change near one corner of the outermost axis.
  void look_for_steep_edge(coordinates point, double corner, double reach) {
    constexpr int steps = 24;
    int changed = 0;
    for (const interval window : lines_[1].whole)
      for (int i = 0; i < steps && moves_ && reach > 0; ++i) {
        const auto pattern = [&](double x) {
          point[0] = x;
          return pattern_at(1, point, probe_in(window, i, steps));
        };
        changed += pattern(corner - reach) != pattern(corner + reach) ? 1 : 0;
      }
    is_steep_ = is_steep_ || changed > 2;
  }

  /// At a corner one piece of an inner line shrinks to nothing. The corner moves so that its two ends stay
  /// together. That is right to first order, which is enough for second derivatives too, as the inner integral does
  /// not jump.
  cut_motion motion_of_corner(std::size_t axis, coordinates point, interval corner) {
    cut_motion found = cut_motion::staying(axis, point, corner.middle());
    if (!moves_) return found;
    const windows& inner = lines_[axis + 1].whole;
    double narrowest = 1e-4 * span_of(inner).width();
    for (const double x : {corner.lo, corner.hi}) {
      point[axis] = x;
      for (const auto& [range, ends] : pieces(axis + 1, point)) {
        const double weight = 1 / (ends[1].normal[axis] - ends[0].normal[axis]);
        const bool is_parallel = !std::isnormal(weight) || std::abs(weight * ends[0].normal[axis]) > 1e9;
        if (range.width() >= narrowest || is_parallel) continue;
        narrowest = range.width();
        found = {};
        found.add(ends[1], weight);
        found.add(ends[0], -weight);
        found.point = ends[ends[0].stays() ? 1 : 0].point;
        if (!ends[0].stays() && !ends[1].stays())
          for (std::size_t a = 0; a < point.size(); ++a) found.point[a] = (ends[0].point[a] + ends[1].point[a]) / 2;
        found.point[axis] = corner.middle();
      }
    }
    return found;
  }

  bool moves_;
  double steepest_;
  bool is_steep_ = false;
  std::size_t patterns_ = 0;
  bool has_inputs_ = false; ///< also those that have no derivative
  std::vector<integrand_switch> switches_;
  std::vector<search> searches_; ///< for each of those
  std::vector<hill> islands_;    ///< the gap of each curved one, and its negative
  std::vector<line> lines_;      ///< for each axis
};

} // namespace fusefit::detail
