// Likelihoods of histograms and of points with errors. They add to each other, and to unbinned ones.
#pragma once

#include <fusefit/binned/binned_data.hpp>
#include <fusefit/inference/goodness.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <cstdint>

namespace fusefit {

/// What a bin adds to the NLL. It holds n events, and the model's integral over it is μ.
enum class bin_method : std::uint8_t {
  automatic,   ///< `poisson` for a model with yields, else `multinomial`
  poisson,     ///< μ - n ln μ; the model needs yields
  multinomial, ///< -n ln(μ / Σ μ)
  /// (n - μ)² / 2V, so the NLL is half the χ². V is the bin's variance, or for an empty bin that of one event. A
  /// model without yields is scaled to the sum of the contents.
  chi_square,
  /// `poisson`, with a factor on each μ that is as uncertain as the templates in that bin are. It takes the
  /// templates that `histogram(binned_data)` made, and counts without weights.
  barlow_beeston,
};

/// How a histogram is compared with a model, and where.
struct binned_options {
  bin_method method = bin_method::automatic; ///< what a bin adds to the NLL
  backend runs_on{};                         ///< what sums over the bins
};

/// The likelihood of a histogram. The model must be a density in just its observables, with the same ranges.
likelihood binned_likelihood(const any_model& model, const binned_data& data, const binned_options& options = {});

/// Half the χ² of some points about a curve: Σ ((curve - y) / error)² / 2. The curve and the error are formulas of
/// the points' other observables, and an error may be a number. Throws a data_error for one that is not above 0.
likelihood least_squares(const expression& curve, const dataset& points, const observable& y,
                         const expression& error, const backend& runs_on = {});

/// The goodness of a fit of histograms, points and constraints: twice the rise of the NLL above the saturated
/// model, which passes through every bin. Unbinned terms have no such model, and are a usage_error.
///
/// That statistic does not follow the χ² distribution where counts are small. So for the p-value, bins are joined
/// until each expects three events. It is NaN if that leaves no degree of freedom.
chi_square_test chi_square(const likelihood& like, const fit_result& result);

} // namespace fusefit
