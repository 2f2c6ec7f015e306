// An event loop as one list of steps on single doubles: what request::evaluate runs, and outside engines read.
#pragma once

#include <fusefit/backend/detail/event_loop.hpp>
#include <fusefit/detail/graph/tape.hpp>

#include <concepts>
#include <cstddef>
#include <span>

namespace fusefit::detail {

/// It comes from the careful recipe, so no event needs a second evaluation.
class scalar_loop {
public:
  explicit scalar_loop(const event_loop& loop) : sums_(loop.sums()) {
    const recipe careful = loop.recipe_for(evaluation::careful);
    steps_ = tape{careful.nodes, careful.roots()};
  }

  [[nodiscard]] const tape& steps() const { return steps_; }

  /// Goes through the totals in order, with the places among the tape's values of what an event adds to each:
  /// `sum(a)` for a plain sum, and `product(a, b)` for an entry of the outer product.
  template <std::invocable<std::size_t> Sum, std::invocable<std::size_t, std::size_t> Product>
  void for_each_total(Sum sum, Product product) const {
    const std::span outputs{steps_.outputs()};
    const std::size_t scores = (outputs.size() - sums_) / 2;
    const std::span left = outputs.subspan(sums_, scores);
    const std::span right = outputs.last(scores);
    for (const std::size_t place : outputs.first(sums_)) sum(place);
    for (std::size_t i = 0; i < scores; ++i)
      for (std::size_t j = 0; j <= i; ++j) product(left[i], right[j]);
  }

private:
  tape steps_;
  std::size_t sums_;
};

} // namespace fusefit::detail
