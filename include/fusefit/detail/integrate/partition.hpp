// One axis of a quadrature, cut where the integrand changes branch.
#pragma once

#include <fusefit/detail/graph/moving_cuts.hpp>
#include <fusefit/detail/integrate/cuts.hpp>
#include <fusefit/math/detail/region.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class partition {
public:
  /// The part of a window between two cuts or ends, and what the `cut_dummy` variables say of those.
  struct piece {
    interval range;
    std::array<std::array<double, cut_dummy::fields>, 2> ends{};
  };

  /// `switches` are nodes of `g` that depend on `column` alone.
  partition(windows whole, graph& g, std::span<const node_id> switches, std::size_t column)
      : windows_(std::move(whole)) {
    for (const node_id id : switches) {
      searches_.push_back({cut_search{g, id, column}});
      if (can_move(g, id)) searches_.back().gap.emplace(g, gap_of(g, id), column);
    }
    cuts_.reserve(switches.empty() ? 0 : 64);
    pieces_.reserve(windows_.size() + cuts_.capacity());
  }

  [[nodiscard]] const std::vector<piece>& pieces() const { return pieces_; }

  [[nodiscard]] const piece& piece_at(double x) const {
    return *std::ranges::lower_bound(pieces_.begin(), pieces_.end() - 1, x, {},
                                     [](const piece& p) { return p.range.hi; });
  }

  void update(std::span<const double> inputs) {
    find_cuts(inputs);
    pieces_.clear();
    auto next = cuts_.begin();
    for (const interval window : windows_) {
      const auto touch = [&](double a, double b) { return b - a <= 8 * resolution_at(a, window); };
      cut below = staying({window.lo, window.lo});
      const auto add_piece = [&](const cut& above) {
        pieces_.push_back({{below.range.hi, above.range.lo}, {below.told, above.told}});
        below = above;
      };
      while (next != cuts_.end() && next->range.hi <= window.hi) {
        cut here = *next++;
        for (; next != cuts_.end() && touch(here.range.hi, next->range.lo); ++next) here = merged(here, *next);
        if (!touch(window.lo, here.range.lo) && !touch(here.range.hi, window.hi)) add_piece(here);
      }
      add_piece(staying({window.hi, window.hi}));
    }
  }

private:
  struct cut {
    interval range;
    std::array<double, cut_dummy::fields> told{};
  };

  struct search {
    cut_search cuts;
    std::optional<line_function> gap{}; ///< of a switch that can move
  };

  static cut staying(interval range) { return {range, {range.lo, -1, 0}}; }

  /// Several switches often share a cut. The innermost one that moves speaks for all.
  static cut merged(const cut& a, const cut& b) {
    const auto rank = [](const cut& c) {
      return c.told[cut_dummy::which] < 0 ? infinity : c.told[cut_dummy::which];
    };
    return {{a.range.lo, std::max(a.range.hi, b.range.hi)}, rank(b) < rank(a) ? b.told : a.told};
  }

  void find_cuts(std::span<const double> inputs) {
    constexpr std::array<double, most_quadrature_axes> row{};
    cuts_.clear();
    for (std::size_t k = 0; k < searches_.size(); ++k) {
      std::optional<line_function>& gap = searches_[k].gap;
      if (gap) gap->set(inputs, row);
      for (const interval range : searches_[k].cuts(inputs, row, windows_)) {
        cuts_.push_back(staying(range));
        for (const double x : {range.lo, range.hi})
          if (const double inverse = gap ? 1 / (*gap)(x).slope : 0; std::isnormal(inverse))
            cuts_.back().told = {x, static_cast<double>(k), inverse};
      }
    }
    std::ranges::sort(cuts_, {}, [](const cut& c) { return c.range.lo; });
  }

  windows windows_;
  std::vector<search> searches_;
  std::vector<cut> cuts_;
  std::vector<piece> pieces_;
};

} // namespace fusefit::detail
