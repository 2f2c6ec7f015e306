// The events of a term that has one continuous observable, and perhaps some categories.
#pragma once

#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusefit::detail::condense {

using event_number = std::uint32_t;

struct category_column {
  const double* values = nullptr;
  std::vector<double> states; ///< in rising order
};

/// A *stratum* is a state of each category. Each has panels of its own. Without categories there is one.
struct strata {
  std::vector<category_column> categories{};

  [[nodiscard]] std::size_t size() const { return stride(categories.size()); }

  [[nodiscard]] double state(std::size_t stratum, std::size_t category) const {
    const std::vector<double>& states = categories[category].states;
    return states[stratum / stride(category) % states.size()];
  }

  /// Adds `scale` times its stratum to a number for each event, from the `first` on.
  void add_to(std::span<std::uint64_t> numbers, std::size_t first, std::size_t scale) const {
    for (std::size_t c = 0; c < categories.size(); ++c) {
      const double* const values = categories[c].values + first;
      const std::uint64_t step = scale * stride(c);
      for (const double state : std::span{categories[c].states}.subspan(1))
        for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += values[i] >= state ? step : 0;
    }
  }

private:
  [[nodiscard]] std::size_t stride(std::size_t category) const {
    std::size_t product = 1;
    for (std::size_t c = 0; c < category; ++c) product *= categories[c].states.size();
    return product;
  }
};

/// Either all the events of a table, or some of one stratum.
struct event_list {
  const double* values = nullptr;
  const double* weights = nullptr; ///< if there are any
  std::size_t size = 0;
  const strata* layers = nullptr;        ///< of a whole table
  const event_number* numbers = nullptr; ///< of the others

  [[nodiscard]] std::size_t strata_count() const { return layers != nullptr ? layers->size() : 1; }
  [[nodiscard]] std::size_t number(std::size_t i) const { return numbers != nullptr ? numbers[i] : i; }
  [[nodiscard]] double value(std::size_t i) const { return values[number(i)]; }

  /// The event's weight to the power of 1 or 2.
  [[nodiscard]] double weight(std::size_t i, std::size_t power) const {
    const double w = weights != nullptr ? weights[number(i)] : 1;
    return power == 1 ? w : w * w;
  }
};

inline interval hull_of(const event_list& events) {
  interval hull{events.value(0), events.value(0)};
  for (std::size_t i = 0; i < events.size; ++i) {
    __builtin_prefetch(events.values + events.number(std::min(i + 32, events.size - 1)));
    hull = {std::min(hull.lo, events.value(i)), std::max(hull.hi, events.value(i))};
  }
  return hull;
}

} // namespace fusefit::detail::condense
