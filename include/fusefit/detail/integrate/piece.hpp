// The part of a line between two cuts, and how those move.
#pragma once

#include <fusefit/detail/graph/moving_cuts.hpp>
#include <fusefit/detail/integrate/panel.hpp>

#include <array>
#include <cstddef>

namespace fusefit::detail {

/// Where a cut is, and how it moves: Σ leverage δgap + Σ normal δx = 0, over the switches and the axes.
struct cut_motion {
  struct lever {
    std::size_t of = 0; ///< a switch
    double leverage = 0;
  };

  coordinates point{};
  coordinates normal{};
  std::array<lever, 4> levers{}; ///< those in use come first

  static cut_motion staying(std::size_t axis, coordinates point, double at) {
    point[axis] = at;
    cut_motion still{point};
    still.normal[axis] = 1;
    return still;
  }

  [[nodiscard]] bool stays() const { return levers.front().leverage == 0; }

  /// The value of a `cut_dummy`.
  [[nodiscard]] double field(std::size_t number) const {
    if (number < cut_dummy::first_leverage) return point[number];
    for (const lever& l : levers)
      if (l.of == number - cut_dummy::first_leverage) return l.leverage;
    return 0;
  }

  void add(const cut_motion& other, double weight) {
    for (std::size_t axis = 0; axis < normal.size(); ++axis) normal[axis] += weight * other.normal[axis];
    for (const lever& more : other.levers) {
      lever* place = levers.data();
      while (place != &levers.back() && place->leverage != 0 && place->of != more.of) ++place;
      if (more.leverage != 0) *place = {more.of, place->leverage + weight * more.leverage};
    }
  }
};

/// The part of a window between two cuts or ends.
struct piece {
  interval range;
  std::array<cut_motion, 2> ends{};
};

} // namespace fusefit::detail
