#pragma once

#include <fusefit/amplitude/detail/two_body.hpp>
#include <fusefit/amplitude/three_body.hpp>
#include <fusefit/detail/math/random.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// The squared mass of the first two of three particles.
inline observable squared_mass_of_pair(const std::string& name, double parent, const std::array<double, 3>& masses,
                                       const std::string& unit) {
  check_masses("three_body", masses);
  const auto [a, b, c] = masses;
  if (!(parent > a + b + c && std::isfinite(parent)))
    throw model_error(concat("three_body: the parent's mass, ", parent,
                             ", must be above the sum of the other three, ", a + b + c));
  return {name, (a + b) * (a + b), (parent - c) * (parent - c), {.unit = unit}};
}

} // namespace detail

FUSEFIT_INLINE three_body::three_body(double parent_mass, const std::array<double, 3>& masses,
                                      const three_body_options& options)
    : parent_(parent_mass), masses_(masses),
      s12_(detail::squared_mass_of_pair(options.s12, parent_, masses_of(1, 2), options.unit)),
      s23_(detail::squared_mass_of_pair(options.s23, parent_, masses_of(2, 3), options.unit)) {}

FUSEFIT_INLINE std::array<double, 3> three_body::masses_of(int a, int b) const {
  if (a < 1 || a > 3 || b < 1 || b > 3 || a == b)
    throw usage_error(
        detail::concat("a pair of a three-body decay is two of the particles 1, 2 and 3, not ", a, " and ", b));
  return {masses_[a - 1], masses_[b - 1], masses_[5 - a - b]};
}

FUSEFIT_INLINE expression three_body::s(int a, int b) const {
  const auto [ma, mb, mc] = masses_of(a, b);
  if (a + b != 4) return a + b == 3 ? s12_ : s23_;
  return parent_ * parent_ + mc * mc + (ma * ma + mb * mb) - s12_ - s23_;
}

FUSEFIT_INLINE expression three_body::squared_reach(int a, int b) const {
  const auto [ma, mb, mc] = masses_of(a, b);
  return detail::kallen(s(a, b), ma, mb) * detail::kallen(s(a, b), parent_, mc);
}

FUSEFIT_INLINE condition three_body::is_allowed() const {
  return square(s12_ * spin_factor(1, 2, 1)) <= squared_reach(1, 2);
}

FUSEFIT_INLINE expression three_body::helicity_cosine(int a, int b) const {
  return s(a, b) * spin_factor(a, b, 1) / sqrt(squared_reach(a, b));
}

FUSEFIT_INLINE expression three_body::spin_factor(int a, int b, int spin) const {
  const auto [ma, mb, mc] = masses_of(a, b);
  if (spin < 0 || spin > 2)
    throw model_error(detail::concat("spin_factor: the spin must be 0, 1 or 2, but is ", spin));
  if (spin == 0) return 1.0;
  const int c = 6 - a - b;
  const expression vector = s(b, c) - s(a, c) + (parent_ * parent_ - mc * mc) * (ma * ma - mb * mb) / s(a, b);
  return spin == 1 ? vector : square(vector) - squared_reach(a, b) / (3 * square(s(a, b)));
}

FUSEFIT_INLINE expression three_body::parent_barrier(int a, int b, const expression& mass, int spin,
                                                     double radius) const {
  detail::check_barrier("parent_barrier", spin, radius);
  const double mc = masses_of(a, b)[2];
  const auto hindrance = [&](const expression& of_pair) {
    return sqrt(
        detail::barrier_denominator(detail::kallen(of_pair, parent_, mc) / (4 * parent_ * parent_), spin, radius));
  };
  return hindrance(min(square(mass), (parent_ - mc) * (parent_ - mc))) / hindrance(s(a, b));
}

FUSEFIT_INLINE complex_expression three_body::resonance(int a, int b, const expression& mass,
                                                        const expression& width,
                                                        const resonance_options& options) const {
  const auto [ma, mb, mc] = masses_of(a, b);
  return spin_factor(a, b, options.spin) * parent_barrier(a, b, mass, options.spin, options.parent_radius) *
         relativistic_breit_wigner(s(a, b), mass, width, {{ma, mb}, options.spin, options.radius});
}

FUSEFIT_INLINE dataset three_body::phase_space(std::size_t events, std::uint64_t seed) const {
  constexpr std::size_t batch = 4096;
  const detail::event_function allows{{is_allowed().indicator()}, {{}, {}}, detail::evaluation::careful};
  detail::random_stream random{seed, 0};
  detail::event_table table{{s12_, s23_}, false};
  for (auto& column : table.owned) column.reserve(events);
  detail::row_table trials{table.observables, {2, std::vector<double>(batch)}, batch};
  while (table.size < events) {
    for (std::size_t c = 0; c < 2; ++c)
      for (double& x : trials.columns[c])
        x = std::lerp(trials.observables[c].min(), trials.observables[c].max(), random.uniform());
    const std::vector<double> is_inside = allows(trials, batch).front();
    for (std::size_t i = 0; i < batch && table.size < events; ++i)
      if (is_inside[i] != 0) table.add_row(std::array{trials.columns[0][i], trials.columns[1][i]});
  }
  return dataset{std::move(table)};
}

} // namespace fusefit
