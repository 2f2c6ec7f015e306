// Adaptive quadrature along one axis inside another.
//
// Each line starts from the pieces between its cuts, and its worst panel is halved until the sum of the errors is
// within the tolerance. A panel of an outer axis integrates a line inside it at each of its points.
#pragma once

#include <fusefit/detail/integrate/line_integrand.hpp>
#include <fusefit/detail/integrate/partition.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A panel of the innermost axis, on one line.
struct leaf_panel {
  panel points;
  coordinates line{};                                       ///< the values of the outer axes
  double weight = 1;                                        ///< of that line
  std::array<std::uint32_t, most_quadrature_axes> pieces{}; ///< that it lies in, if their ends can move
};

class nested_rule {
public:
  enum class outcome : std::uint8_t { reached, not_finite, out_of_panels };

  /// All three must outlive it. Only several axes need `peaks`.
  nested_rule(const region& over, partition& cuts, peak_finder& peaks)
      : region_(&over), cuts_(&cuts), peaks_(&peaks), lines_(over.axes.size()) {
    leaves_.reserve(1024);
    lines_.front().panels.reserve(1024);
    pieces_.reserve(cuts.moves() ? 64 : 0);
  }

  [[nodiscard]] const std::vector<leaf_panel>& leaves() const { return leaves_; }
  [[nodiscard]] const integral_estimate& total() const { return total_; }

  /// Known only if some cut can move.
  [[nodiscard]] const piece& piece_of(const leaf_panel& leaf, std::size_t axis) const {
    return pieces_[leaf.pieces[axis]];
  }

  /// The value of a `cut_dummy` throughout a panel.
  [[nodiscard]] double tell(const cut_dummy& asked, const leaf_panel& leaf) const {
    return asked.axis < lines_.size() ? piece_of(leaf, asked.axis).ends[asked.side].field(asked.field) : 0;
  }

  /// Places at which to start the panels of the innermost axis, in rising order.
  std::vector<double>& breaks() { return lines_.back().peaks; }

  outcome run(line_integrand& integrand) {
    integrand_ = &integrand;
    outcome_ = outcome::reached;
    assessed_ = 0;
    leaves_.clear();
    pieces_.clear();
    total_ = along(0, region_->tolerance, 0);
    if (outcome_ != outcome::reached) leaves_.clear();
    return outcome_;
  }

private:
  /// Over all lines: a few seconds of work.
  static constexpr std::size_t most_assessed = 2'000'000;

  struct rated_panel {
    panel points;
    std::array<bool, 2> is_at_end{}; ///< of its piece, on each side
    std::uint32_t piece = 0;
    integral_estimate found{};
    std::size_t first_leaf = 0; ///< of the lines inside it
    std::size_t leaves = 0;

    bool operator<(const rated_panel& other) const { return found.error < other.found.error; }
  };

  /// The line that is being integrated along one axis.
  struct line {
    std::vector<rated_panel> panels; ///< a heap, with the worst in front
    std::vector<double> peaks;
    double tolerance = 0;
    double negligible = 0; ///< an error that would not show in the lines outside it
    double size = 0;       ///< as far as it is known
  };

  [[nodiscard]] bool is_innermost(std::size_t axis) const { return axis + 1 == lines_.size(); }
  [[nodiscard]] interval range_of(std::size_t axis) const { return span_of(region_->axes[axis]); }

  /// Integrates over an axis and those inside it, at `here_`, and adds the panels to the leaves.
  integral_estimate along(std::size_t axis, double tolerance, double negligible) {
    line& l = lines_[axis];
    l.tolerance = tolerance;
    l.negligible = negligible;
    l.size = 0;
    const std::size_t first_leaf = leaves_.size();
    start(axis);
    const integral_estimate sum = refine(axis);
    if (outcome_ == outcome::reached) keep_leaves(axis, first_leaf);
    return sum;
  }

  void start(std::size_t axis) {
    line& l = lines_[axis];
    l.panels.clear();
    if (!is_innermost(axis)) peaks_->find(std::span{here_.line}.first(axis), range_of(axis), l.peaks);
    for (const piece& part : cuts_->pieces(axis, here_.line)) {
      const auto number = static_cast<std::uint32_t>(pieces_.size());
      if (cuts_->moves()) pieces_.push_back(part);
      double from = part.range.lo;
      for (const double x : l.peaks)
        if (const double gap = is_innermost(axis) ? 1e-9 * part.range.width() : 0;
            x > from + gap && x < part.range.hi - gap) {
          l.panels.push_back({{{from, x}}, {from == part.range.lo, false}, number});
          from = x;
        }
      l.panels.push_back({{{from, part.range.hi}}, {from == part.range.lo, true}, number});
    }
    // The widest go first. Their size tells the slivers, whose inner lines are all rounding, what is negligible.
    if (!is_innermost(axis))
      std::ranges::sort(l.panels, std::greater{}, [](const rated_panel& p) { return p.points.side.width(); });
    for (rated_panel& p : l.panels) {
      assess(axis, p);
      l.size += p.found.size;
    }
    std::make_heap(l.panels.begin(), l.panels.end());
  }

  integral_estimate refine(std::size_t axis) {
    line& l = lines_[axis];
    for (const std::size_t most_panels = l.panels.size() + region_->most_panels;;) {
      integral_estimate sum;
      for (const rated_panel& p : l.panels) sum.add(p.found);
      l.size = sum.size;
      if (outcome_ != outcome::reached) return sum;
      if (std::isfinite(sum.size) && sum.error <= std::max(l.tolerance * sum.size, l.negligible)) return sum;
      if (!std::isfinite(sum.size) || !can_split(l.panels.front().points)) {
        // An inner line may be too short for its rounding. Its error then counts towards that of the whole.
        if (axis == 0 || !(sum.error < 1e-3 * sum.size)) outcome_ = outcome::not_finite;
        return sum;
      }
      if (l.panels.size() >= most_panels) outcome_ = outcome::out_of_panels;
      for (std::size_t splits = 1 + l.panels.size() / 32; splits > 0 && can_split(l.panels.front().points);
           --splits)
        halve_worst(axis);
    }
  }

  static bool can_split(const panel& p) {
    const double at = p.split().front().side.hi;
    return at > p.side.lo && at < p.side.hi;
  }

  /// A half at the end of a piece crowds towards it, unless the integrand is known to be smooth there.
  void halve_worst(std::size_t axis) {
    std::vector<rated_panel>& panels = lines_[axis].panels;
    std::pop_heap(panels.begin(), panels.end());
    const rated_panel whole = panels.back();
    panels.pop_back();
    for (std::size_t side = 0; const panel& half : whole.points.split()) {
      rated_panel part{.points = half, .piece = whole.piece};
      if (const panel crowded{half.side, side == 0 ? crowding::low : crowding::high};
          whole.is_at_end[side] && (!is_innermost(axis) || integrand_->is_singular(crowded, here_.line)))
        part.points = crowded;
      assess(axis, part);
      panels.push_back(part);
      std::push_heap(panels.begin(), panels.end());
      ++side;
    }
  }

  void assess(std::size_t axis, rated_panel& p) {
    if (outcome_ != outcome::reached) return;
    if (++assessed_ > most_assessed || cuts_->has_given_up()) outcome_ = outcome::out_of_panels;
    if (is_innermost(axis)) {
      p.found = (*integrand_)(p.points, here_.line);
      return;
    }
    const line& l = lines_[axis];
    const auto negligible = [&] {
      return std::max(l.tolerance * std::max(l.size, p.found.size), l.negligible) / (4 * range_of(axis).width());
    };
    std::array<double, panel::order> places{};
    std::array<double, panel::order> terms{};
    p.points.lay_out(places.data(), terms.data());
    p.first_leaf = leaves_.size();
    for (std::size_t i = 0; i < panel::order && outcome_ == outcome::reached; ++i) {
      here_.line[axis] = places[i];
      here_.pieces[axis] = p.piece;
      const std::size_t first = leaves_.size();
      const integral_estimate inner = along(axis + 1, l.tolerance / 4, negligible());
      for (leaf_panel& leaf : std::span{leaves_}.subspan(first)) leaf.weight *= terms[i];
      p.found.add(inner, terms[i]);
      terms[i] *= inner.value;
    }
    p.leaves = leaves_.size() - p.first_leaf;
    p.found.error += rule_error(terms, p.found.size);
    for (const double end : {-1.0, 1.0}) p.found.error += missed_at_end(axis, p.points, end, terms, negligible());
  }

  /// Where a narrow ridge leaves the region, the inner integral has a step that no cut marks. Between two points it
  /// shows in the error of the rule. Beyond the last, it takes one more line to see it.
  double missed_at_end(std::size_t axis, const panel& p, double end, panel_terms terms, double negligible) {
    if (outcome_ != outcome::reached) return 0;
    const bool is_crowded = p.towards != crowding::none && end < 0;
    const double t = end * (1 - (is_crowded ? 2e-5 : 1e-9));
    const auto [x, slope] = p.at(t);
    here_.line[axis] = x;
    const std::size_t leaves = leaves_.size();
    const integral_estimate inner = along(axis + 1, std::max(lines_[axis].tolerance, 1e-8), negligible);
    leaves_.resize(leaves);
    if (std::exchange(outcome_, outcome::reached) != outcome::reached)
      return 0; // so near a singularity, it may fail
    const double explained =
        30 * tail_of(terms) + slope * (10 * inner.error + (is_crowded ? 1e-3 : 1e-8) * inner.size);
    return (1 - panel::rule().back().x) *
           max(0.0, std::abs(slope * inner.value - polynomial_at(terms, t)) - explained);
  }

  /// Leaves the panels of a finished line from `first_leaf` on, and drops those that were halved.
  void keep_leaves(std::size_t axis, std::size_t first_leaf) {
    std::vector<rated_panel>& panels = lines_[axis].panels;
    if (is_innermost(axis)) {
      for (const rated_panel& p : panels) {
        here_.points = p.points;
        here_.pieces[axis] = p.piece;
        leaves_.push_back(here_);
      }
      return;
    }
    std::sort(panels.begin(), panels.end(),
              [](const auto& a, const auto& b) { return a.first_leaf < b.first_leaf; });
    for (const rated_panel& p : panels)
      for (std::size_t i = 0; i < p.leaves; ++i) leaves_[first_leaf++] = leaves_[p.first_leaf + i];
    leaves_.resize(first_leaf);
  }

  const region* region_;
  partition* cuts_;
  peak_finder* peaks_;
  line_integrand* integrand_ = nullptr;
  std::vector<line> lines_; ///< for each axis
  leaf_panel here_;
  std::vector<leaf_panel> leaves_;
  std::vector<piece> pieces_;
  integral_estimate total_;
  std::size_t assessed_ = 0;
  outcome outcome_ = outcome::reached;
};

} // namespace fusefit::detail
