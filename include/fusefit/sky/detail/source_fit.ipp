#pragma once

#include <fusefit/detail/util/interruption.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/detail/result_checks.hpp>
#include <fusefit/inference/detail/at_result.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/requirement.hpp>
#include <fusefit/sky/detail/fitted_field.hpp>
#include <fusefit/sky/detail/moving_source.hpp>
#include <fusefit/sky/detail/patches.hpp>
#include <fusefit/sky/detail/spectrum_formula.hpp>
#include <fusefit/sky/source_fit.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The columns of a term, as they are gathered.
struct term_columns {
  std::vector<observable> observables{};
  std::vector<aligned_doubles> values{};

  observable add(const std::string& name, aligned_doubles column) {
    const auto [least, most] = column.empty() ? std::ranges::minmax_result<double>{} : std::ranges::minmax(column);
    values.push_back(std::move(column));
    return observables.emplace_back(name, least, std::nextafter(most, infinity));
  }
};

/// The factor of the responses to a source that moves, in the columns that this adds for it.
inline expression moving_factor(const sky::component& source, const patch& part, term_columns& columns) {
  std::vector<observable> photon;
  for (const std::vector<double>& of_all : source.motion->columns) {
    aligned_doubles values;
    for (const std::size_t i : part.photons) values.push_back(of_all[i]);
    photon.push_back(columns.add(concat("coordinate ", photon.size(), " for ", source.name), std::move(values)));
  }
  return source.motion->factor(photon);
}

/// A patch's photons as columns of ln E and of each source's response, under the sum of those sources.
inline std::pair<factored, event_table> patch_term(const patch& part, std::span<const double> energies,
                                                   const response_rows& rows,
                                                   const std::vector<sky::component>& sources) {
  aligned_doubles logarithms(part.photons.size());
  std::vector<aligned_doubles> responses(part.sources.size(), logarithms);
  for (std::size_t i = 0; i < part.photons.size(); ++i) {
    logarithms[i] = std::log(energies[part.photons[i]]);
    for (const auto [source, value] : rows[part.photons[i]]) responses[index_of(part.sources, source)][i] = value;
  }
  term_columns columns;
  const observable log_energy = columns.add("ln E", std::move(logarithms));
  std::vector<factored> terms;
  for (const std::uint32_t s : part.sources) {
    expression response = columns.add("response to " + sources[s].name, std::move(responses[terms.size()]));
    if (sources[s].motion) response *= moving_factor(sources[s], part, columns);
    terms.emplace_back(sources[s].spectrum.formula().at_log(log_energy)).factor *= response;
  }
  event_table table{columns.observables, false};
  table.owned = std::move(columns.values);
  table.size = part.photons.size();
  return {terms.empty() ? factored{} : mixture_of(terms), std::move(table)};
}

/// That the fixed rule resolves a source's spectrum, to a tenth of the error of its count.
inline claim resolution_claim(const sky::component& source, const expression& share_resolved) {
  return
      [name = source.name, formulas = std::vector{source.predicted, share_resolved}](const parameter_point& point) {
        const std::vector<double> found = point.evaluate(formulas);
        const double count = std::abs(found[0]);
        if (count == 0 || std::abs(count / found[1] - count) < 0.1 * std::sqrt(std::max(count, 1.0)))
          return std::string{};
        return concat("the spectrum of source '", name,
                      "' is too steep or too sharp for its integral over energy, which is ",
                      significant(found[1], 4), " of the true one: limit its parameters");
      };
}

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE likelihood make_likelihood(const dataset& photons, const std::vector<component>& sources,
                                          const backend& runs_on) {
  using namespace detail;
  if (sources.empty()) throw model_error("a source model needs at least one source");
  const interval band = band_of(photons);
  std::vector<expression> arguments;
  std::vector<std::string> names;
  std::vector<expression> predicted;
  std::vector<requirement> needs;
  std::vector<claim> claims;
  for (const component& source : sources) {
    if (enrol(names, source.name) != predicted.size())
      throw model_error(concat("two sources are named '", source.name, '\''));
    if (!(std::abs(source.band.lo / band.lo - 1) < 1e-9 && std::abs(source.band.hi / band.hi - 1) < 1e-9))
      throw model_error(concat("source '", source.name, "' is predicted in the band [", source.band.lo, ", ",
                               source.band.hi, "], but the photons were kept in ",
                               range_text(photons.observables().front())));
    append(arguments, source.spectrum.formula().arguments());
    predicted.push_back(source.predicted);
    needs.push_back(finite(source.predicted, concat("the predicted count of source '", source.name,
                                                    "' is not finite; a cut-off must be above 0")));
    if (const auto share = source.spectrum.formula().share_resolved(band))
      claims.push_back(resolution_claim(source, *share));
    if (!source.motion) continue;
    if (source.motion->columns.front().size() != photons.size())
      throw model_error(concat("source '", source.name, "' moves, and was made for other photons"));
    append(arguments, source.motion->arguments);
    needs.insert(needs.begin(), source.motion->size_in_table);
    claims.push_back(source.motion->formulas_hold);
  }
  append(arguments, predicted);
  const expression yields = pairwise_sum(predicted);
  needs.push_back(not_negative(yields, "the total yield"));

  // The terms have no model, so they are not searched for a negative density: most combinations of responses are
  // those of no place on the sky.
  likelihood_parts parts{.parameters = parameter_list{arguments}};
  const response_rows rows{photons.size(), sources};
  for (const patch& part : rows.patches()) {
    auto [summand, table] = patch_term(part, photons[photons.observables().front()], rows, sources);
    const bool is_first = parts.terms.empty(); // and so carries what belongs to the whole
    if (is_first) table.dropped = photons.dropped();
    likelihood_term term{"the sum of the sources", std::move(summand), dataset{std::move(table)}, runs_on};
    if (is_first) {
      term.yields = yields;
      term.needs = needs;
      term.claims = claims;
    }
    parts.add(std::move(term));
  }
  return likelihood{std::move(parts)};
}

FUSEFIT_INLINE likelihood make_likelihood(const observation& seen, const std::vector<source>& sources,
                                          const backend& runs_on) {
  std::vector<component> components;
  components.reserve(sources.size());
  for (const source& from : sources) {
    detail::allow_interruption();
    components.push_back(seen.component_of(from));
  }
  return make_likelihood(seen.photons(), components, runs_on);
}

FUSEFIT_INLINE measurement integral_flux(const spectrum& flux, const fit_result& result, double lo, double hi) {
  return result.propagate(flux.photon_flux(lo, hi));
}

FUSEFIT_INLINE double test_statistic(const likelihood& like, const fit_result& result, const spectrum& flux) {
  using namespace detail;
  demand_minimum(result, "a test statistic");
  const std::vector<parameter> scales = parameters_of({flux.amplitude()});
  if (scales.size() != 1 ||
      parameter_point{scales, {{scales.front(), 0}}}.evaluate({flux.amplitude()}).front() != 0)
    throw usage_error("for a test statistic, the amplitude must be a multiple of one parameter");
  likelihood without = at_result(like, result);
  without.fix(scales.front(), 0);
  if (without.nll() == infinity) { // perhaps only because a neighbour's flux is negative
    for (const parameter& p : without.parameters())
      without.set(p, like.settings().values[place_of(like.all_parameters(), p)]);
    if (without.nll() == infinity) return infinity;
  }
  const minimum found = minimise(without, {});
  const double statistic = 2 * (found.point.nll - result.nll());
  // Both minima are known to a tolerance only. Below that, the fit had missed its own.
  return found.status == fit_status::converged && statistic > -0.01 ? std::max(statistic, 0.0) : not_a_number;
}

} // namespace fusefit::sky
