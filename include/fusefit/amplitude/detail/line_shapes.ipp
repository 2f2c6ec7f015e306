#pragma once

#include <fusefit/amplitude/detail/two_body.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace fusefit {
namespace detail {

/// The parts of a line shape that has a running width. Each is written as what depends on s alone times what
/// depends on the resonance alone, so that the first can be kept as a column.
struct running_width {
  expression squared_momentum;
  expression nominal_squared_momentum;
  expression barrier;
  expression mass_times_width;

  running_width(std::string_view subject, const expression& s, const expression& mass, const expression& width,
                const two_body& decay)
      : squared_momentum(detail::squared_momentum(s, decay.masses)),
        nominal_squared_momentum(kallen(square(mass), decay.masses[0], decay.masses[1]) / (4 * square(mass))) {
    check_masses(subject, decay.masses);
    check_barrier(subject, decay.spin, decay.radius);
    const double threshold = decay.masses[0] + decay.masses[1];
    const auto demand_above = [&](const expression& e, double least, const std::string& rule) {
      if (e.root().has_observable) return;
      if (const double declared = parameter_point{parameters_of({e}), {}}.evaluate({e}).front();
          !(declared > least))
        throw model_error(concat(subject, ": ", rule, ", but is ", declared));
    };
    demand_above(mass, threshold,
                 concat("the mass must lie above the threshold, ", threshold, " (ff::flatte takes one below)"));
    demand_above(width, 0, "the width must be above 0");
    const expression hindrance = barrier_denominator(squared_momentum, decay.spin, decay.radius);
    const expression nominal_hindrance = barrier_denominator(nominal_squared_momentum, decay.spin, decay.radius);
    const double power = decay.spin + 0.5;
    barrier = sqrt(nominal_hindrance) / sqrt(hindrance);
    mass_times_width = select(width > 0, width, not_a_number) * square(mass) * nominal_hindrance /
                       pow(nominal_squared_momentum, power) *
                       (pow(squared_momentum, power) / (sqrt(s) * hindrance));
  }
};

} // namespace detail

FUSEFIT_INLINE complex_expression relativistic_breit_wigner(const expression& s, const expression& mass,
                                                            const expression& width, const two_body& decay) {
  const detail::running_width running{"relativistic_breit_wigner", s, mass, width, decay};
  return running.barrier / complex_expression{square(mass) - s, -running.mass_times_width};
}

FUSEFIT_INLINE complex_expression gounaris_sakurai(const expression& s, const expression& mass,
                                                   const expression& width, const two_body& decay) {
  using detail::pi;
  const detail::running_width running{"gounaris_sakurai", s, mass, width, decay};
  const double pion = (decay.masses[0] + decay.masses[1]) / 2;
  if (decay.spin != 1 || pion == 0)
    throw model_error(detail::concat(
        "gounaris_sakurai: the spin must be 1 and the masses above 0, but the spin is ", decay.spin));
  const auto logarithm = [&](const expression& m, const expression& q) { return log((m + 2 * q) / (2 * pion)); };
  const auto h = [&](const expression& m, const expression& q) { return 2 / pi * q / m * logarithm(m, q); };
  const expression q = sqrt(running.squared_momentum);
  const expression q0 = sqrt(running.nominal_squared_momentum);
  const expression m2 = square(mass);
  const expression slope_of_h = h(mass, q0) * (1 / (8 * square(q0)) - 1 / (2 * m2)) + 1 / (2 * pi * m2);
  const expression f =
      width * m2 / pow(q0, 3) *
      (running.squared_momentum * (h(sqrt(s), q) - h(mass, q0)) + (m2 - s) * square(q0) * slope_of_h);
  const expression d = 3 / pi * square(pion / q0) * logarithm(mass, q0) + mass / (2 * pi * q0) -
                       pion * pion * mass / (pi * pow(q0, 3));
  return running.barrier * (1 + d * width / mass) / complex_expression{m2 - s + f, -running.mass_times_width};
}

FUSEFIT_INLINE complex_expression flatte(const expression& s, const expression& mass,
                                         const std::vector<flatte_channel>& channels) {
  if (channels.empty()) throw model_error("flatte needs at least one channel");
  complex_expression width;
  for (const auto& [coupling, masses] : channels) {
    detail::check_masses("flatte", masses);
    const expression above = s - square(masses[0] + masses[1]);
    const expression rho = sqrt(abs(detail::kallen(s, masses[0], masses[1]))) / s;
    width += coupling * complex_expression{select(above > 0, rho, 0.0), select(above > 0, 0.0, rho)};
  }
  return 1.0 / complex_expression{square(mass) - s + mass * width.imag(), -mass * width.real()};
}

} // namespace fusefit
