// What a backend is asked to do, as the built-in ones see it.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/detail/graph/event_formula.hpp>
#include <fusefit/detail/simd/program.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// One formula's loop over events, for one kind of pass and one choice of active coefficients.
struct event_loop {
  std::shared_ptr<event_formula> formula;
  pass_kind kind;
  std::vector<bool> active;
  moment_list moments;
  program fast;
  program careful;
  tape scalar;          ///< careful, one event at a time: the sums, the left scores, the right scores
  std::size_t sums = 0; ///< the totals before the outer product

  event_loop(std::shared_ptr<event_formula> of, pass_kind pass, std::vector<bool> coefficients)
      : formula(std::move(of)), kind(pass), active(std::move(coefficients)),
        moments(formula->moments_for(kind, active)),
        fast(assemble(formula->recipe_for(kind, moments, evaluation::fast))) {
    recipe slow = formula->recipe_for(kind, moments, evaluation::careful);
    scalar = tape{slow.nodes, slow.roots()};
    sums = slow.sums.size();
    careful = assemble(std::move(slow));
  }

  [[nodiscard]] std::size_t totals() const { return fast.totals; }
};

/// One dataset's events within a backend's workload, which numbers the events of its samples in one sequence.
struct sample {
  dataset data;
  std::vector<const double*> columns; ///< in the formula's order
  std::size_t first_event = 0;
};

using workload = std::vector<sample>;

inline std::size_t events_in(const workload& samples) {
  return samples.empty() ? 0 : samples.back().first_event + samples.back().data.size();
}

/// What a pass does with one sample, and where its coefficients and totals lie among those of all.
struct sample_pass {
  std::shared_ptr<const event_loop> loop;
  std::size_t first_coefficient = 0;
  std::size_t first_total = 0;
};

struct pass {
  std::vector<sample_pass> samples;
  std::size_t totals = 0;
};

} // namespace fusefit::detail
