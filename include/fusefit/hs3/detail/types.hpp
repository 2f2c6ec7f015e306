// The types of distributions and functions that are read, and the keys of each.
//
// Whatever starts with "fusefit_" is an extension. docs/hs3.md describes those.
#pragma once

#include <fusefit/hs3/detail/json_node.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace fusefit::detail::hs3 {

/// Of the extensions. A reader refuses a file that has a higher one.
inline constexpr int format_version = 1;

/// The names of the values of bin_method, in its order.
inline constexpr std::array<std::string_view, 5> bin_methods{"automatic", "poisson", "multinomial", "chi_square",
                                                             "barlow_beeston"};

enum class role : std::uint8_t {
  function,
  shape,      ///< a distribution whose first value is its variable
  density,    ///< any other distribution that has no parts
  composite,  ///< a distribution that is made of others
  resolution, ///< what a decay is convolved with
};

/// Each list of keys has one blank between each two.
struct entry_type {
  std::string_view name;
  role is;
  std::string_view values{}; ///< keys that hold numbers, names of variables or functions, or lists of those
  std::string_view others{}; ///< keys that refer to nothing
  std::string_view parts{};  ///< keys that hold names of distributions
  std::string_view shape{};  ///< the built-in shape that takes just these values, in their order
};

// clang-format off
/// Where two stand for one shape, the first is written, since ROOT reads only that.
inline constexpr auto entry_types = std::to_array<entry_type>({
    {"sum",               role::function, "summands"},
    {"product",           role::function, "factors"},
    {"polynomial",        role::function, "x coefficients"},
    {"weighted_sum",      role::function, "samples coefficients"},
    {"histogram",         role::function, "", "data"},
    {"spline",            role::function, "x", "interpolation logx logy x0 y0"},
    {"generic_function",  role::function, "", "expression fusefit_marker"},
    {"fusefit_operation", role::function, "operands", "operation table"},

    {"gaussian_dist",                role::shape, "x mean sigma", "fusefit_normalised", "", "gaussian"},
    {"normal_dist",                  role::shape, "x mean sigma", "", "", "gaussian"},
    {"ARGUS_dist",                   role::shape, "mass resonance slope power", "", "", "argus"},
    {"argus_dist",                   role::shape, "mass resonance slope power", "", "", "argus"},
    {"bernstein_poly_dist",          role::shape, "x coefficients", "", "", "bernstein"},
    {"bifurkated_gaussian_dist",     role::shape, "x mean sigmaL sigmaR", "", "", "bifurcated_gaussian"},
    {"chebychev_dist",               role::shape, "x coefficients", "", "", "chebyshev"},
    {"gamma_dist",                   role::shape, "x gamma beta mu", "", "", "gamma_shape"},
    {"landau_dist",                  role::shape, "x mean sigma", "", "", "landau"},
    {"crystalball_dist",             role::shape, "m m0 sigma sigma_L sigma_R alpha alpha_L alpha_R n n_L n_R"},
    {"crystalball_doublesided_dist", role::shape, "m m0 sigma_L sigma_R alpha_L alpha_R n_L n_R"},
    {"exponential_dist",             role::shape, "x c"},
    {"legacy_exp_poly_dist",         role::shape, "x coefficients"},
    {"lognormal_dist",               role::shape, "x mu sigma"},
    {"poisson_dist",                 role::shape, "x mean", "integer fusefit_normalised"},
    {"polynomial_dist",              role::shape, "x coefficients"},
    {"power_sum_dist",               role::shape, "x coefficients exponents"},

    {"uniform_dist",              role::density, "x"},
    {"multivariate_normal_dist",  role::density, "x mean covariances correlations standard_deviations", "fusefit_normalised"},
    {"histogram_dist",            role::density, "", "data fusefit_variances"},
    {"decay_dist",                role::density, "t tau", "decayType", "resolutionModel"},
    {"generic_dist",              role::density, "fusefit_over fusefit_arguments fusefit_antiderivative fusefit_amplitudes",
                                                 "expression fusefit_shape fusefit_tables fusefit_accuracy fusefit_name fusefit_terms"},
    {"density_function_dist",     role::density, "function"},
    {"log_density_function_dist", role::density, "function"},
    {"rate_density_dist",         role::density, "x density"},
    {"bincounts_density_dist",    role::density, "x density", "axes"},
    {"weighted_sum_dist",         role::density, "samples coefficients fusefit_over", "extended"},
    {"fusefit_shape",             role::density, "fusefit_over fusefit_arguments", "fusefit_shape fusefit_tables"},
    {"fusefit_least_squares",     role::density, "curve y error"},

    {"mixture_dist",                role::composite, "x coefficients", "extended", "summands"},
    {"product_dist",                role::composite, "x", "", "factors"},
    {"efficiency_product_pdf_dist", role::composite, "eff", "", "pdf"},
    {"extend_pdf",                  role::composite, "norm", "range", "pdf"},
    {"rate_extended_dist",          role::composite, "rate", "", "dist distribution"},
    {"bincounts_extended_dist",     role::composite, "rate", "axes", "dist distribution"},
    {"binsampling",                 role::composite, "observable", "epsilon", "pdf"},
    {"binsampling_dist",            role::composite, "observable", "epsilon", "pdf"},
    {"fft_conv_pdf",                role::composite, "conv_var", "ipOrder fusefit_accuracy", "pdf1 pdf2"},
    {"projected_dist",              role::composite, "observables", "", "input_pdf"},
    {"fusefit_convolution",         role::composite, "conv_var", "cyclic fusefit_accuracy", "pdf1 pdf2"},
    {"fusefit_morph",               role::composite, "at", "places method smooth extrapolate", "templates"},
    {"fusefit_normalised_on",       role::composite, "", "sample", "pdf"},
    {"fusefit_simultaneous",        role::composite, "index_cat", "labels indices", "distributions"},
    {"fusefit_within",              role::composite, "region", "", "pdf"},

    {"gauss_model_function", role::resolution, "x mean sigma"},
    {"truth_model_function", role::resolution, "x"},
    {"mixture_model",        role::resolution, "coefficients", "extended", "summands"}});
// clang-format on

/// Null if there is none.
inline const entry_type* find_type(std::string_view name) {
  const auto* const found = std::ranges::find(entry_types, name, &entry_type::name);
  return found != entry_types.end() ? found : nullptr;
}

inline const entry_type& type_of(const node& at) {
  if (!at.has("type"))
    at.fail(
        "it has no type, which ROOT leaves out for a class that it cannot export. Those include RooBreitWigner, "
        "RooVoigtian, RooKeysPdf and recursive fractions: put a formula or a RooHistPdf in its place");
  const std::string name = at["type"].text();
  if (const entry_type* const known = find_type(name)) return *known;
  const auto histfactory = words_of("histfactory_dist histfactory interpolation interpolation0d step binwidth "
                                    "barlow_beeston_lite_poisson_constraint_dist");
  at.fail("the type ", excerpt(name),
          std::ranges::count(histfactory, name) > 0 ? " belongs to HistFactory, which fusefit does not read"
                                                    : " is not one that fusefit reads");
}

} // namespace fusefit::detail::hs3
