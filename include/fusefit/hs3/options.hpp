#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/model/parameter.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace fusefit {

/// How a product such as f(x | y) g(y) is normalised, which an HS3 file does not say.
enum class hs3_products : std::uint8_t {
  one_by_one, ///< each factor over its own observables, as with RooFit's `Conditional`
  together,   ///< the whole over all observables, as RooFit does without `Conditional`
};

/// The scale factors of a `RooGaussModel`, which ROOT leaves out of its export. Each is the name of a variable or a
/// function, or a number such as "1".
struct hs3_scale {
  std::string resolution;   ///< the name of the `gauss_model_function`
  std::string mean = "1";   ///< what multiplies its mean
  std::string sigma = mean; ///< what multiplies its width; as in RooFit, the same unless it is given
};

/// How an HS3 file is read. A name that is left empty is found from the file.
struct hs3_read_options {
  std::string analysis{}; ///< gives the likelihood, the domains and the point; needed if the file has several
  std::string point{};    ///< gives the values; else the analysis's, "default_values", or the only one
  std::string domain{};   ///< cuts observables and limits parameters; several, as in "left,right", give sidebands
  std::vector<std::string> observables{};           ///< variables that are observables, though no data have them
  hs3_products products = hs3_products::one_by_one; ///< how conditional factors are normalised
  std::vector<hs3_scale> scales{};                  ///< for Gaussian resolutions, such as errors for each event
  backend runs_on{};                                ///< what evaluates the likelihoods
};

/// One likelihood of a workspace: by its name, or as a distribution with some data. With no name at all it is that
/// of the analysis, or else the only likelihood, or else the distribution "model" with the data "data".
struct hs3_choice {
  std::string likelihood{}; ///< goes with neither of the others
  std::string model{};      ///< "model", if only the data are named
  std::string data{};       ///< "data", if only the model is named
};

/// What is saved with a model or a likelihood.
struct hs3_write_options {
  std::vector<setting> at{}; ///< values to save in place of the present ones, such as `result.settings()`
  bool with_data = true;     ///< whether a likelihood's events and bins are saved
};

} // namespace fusefit
