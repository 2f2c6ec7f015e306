#pragma once

#include <fusefit/fit/result.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/toys/toy_results.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <ostream>
#include <vector>

namespace fusefit {

/// A toy is a sample that is generated from a model and then fitted. These say how, and how many.
struct toy_options {
  std::size_t toys = 100;                ///< how many; a resumed study may ask for another number
  std::uint64_t seed = 0;                ///< a toy's events depend on this and on its own number alone
  std::optional<std::size_t> events{};   ///< in each toy; if empty, Poisson about the total yield
  std::vector<setting> at{};             ///< true values other than the declared ones
  std::optional<dataset> conditions{};   ///< as generate_options::conditions
  std::optional<any_model> fit_model{};  ///< if not the generating one; parameters correspond by name
  std::vector<constraint> constraints{}; ///< each toy draws their centres about the true values
  fit_options fit{};                     ///< fits start at the true values, unless this says otherwise
  std::size_t threads = 0;               ///< 0 leaves it to the backend
  backend runs_on{};                     ///< the backend of the fits
  std::filesystem::path checkpoint{};    ///< a file to save each toy in, and to resume from
  std::ostream* progress = nullptr;      ///< where to draw a progress bar
};

/// One toy in full.
struct toy {
  dataset data;      ///< its generated events
  likelihood like;   ///< of those events, with any constraints as they were drawn
  fit_result result; ///< of that likelihood
};

/// Generates and fits many samples. The results do not depend on the number of threads.
toy_results toy_study(const any_model& model, const toy_options& options = {});

/// Toy `number` of the study with these options, alone and in full.
toy run_toy(const any_model& model, const toy_options& options, std::size_t number);

} // namespace fusefit
