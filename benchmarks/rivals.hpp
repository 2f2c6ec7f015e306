// What the library is measured against, built from a plain description of a model and its events.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace bench {

struct variable {
  std::string name;
  double value = 0;
  double min = 0;
  double max = 0;
  bool fixed = true;
};

struct column {
  std::string name;
  double min = 0;
  double max = 0;
  std::span<const double> values;
  bool is_tag = false;       ///< a category with the states -1 and 1
  bool is_condition = false; ///< the model is not normalised over it
};

struct part {
  std::string kind; ///< a shape's name, or "product", "mix" or "extended"
  std::size_t column = 0;
  std::vector<std::size_t> arguments{}; ///< places among the variables
  std::vector<part> children{};
};

struct problem {
  std::vector<variable> variables; ///< the free ones first
  std::vector<column> columns;
  part model;
  std::vector<double> histogram{}; ///< the contents of a template's equal bins
  int fft_bins = 0;                ///< of a convolution
};

/// The NLL as a function of the free variables. Each of these is empty where its rival is not available.
using function = std::function<double(std::span<const double>)>;

enum class rung : std::uint8_t { virtual_calls, scalar_arrays, vector_arrays, blocks };

function ladder(const problem& given, rung step);
function yardstick(const problem& etaprime21);
function roofit_call(const problem& given, const std::string& backend);

/// The logarithm of the density at each event of a problem in one observable.
std::vector<double> roofit_log_density(const problem& given);

/// Builds the NLL, runs Migrad and Hesse, and returns the minimum.
std::function<double()> roofit_fit(const problem& given, const std::string& backend);

/// Runs RooMCStudy with the cpu backend, and returns how many fits converged.
std::function<std::size_t()> roofit_toys(const problem& given, std::size_t toys, std::size_t events);

/// A CLs limit from toys, on the first of a problem's variables.
struct limit_task {
  std::vector<double> values; ///< to test, evenly spaced
  std::size_t toys = 0;       ///< with and without a signal, for each of those
  int bins = 0;               ///< none for unbinned events
};

/// Runs RooStats' HypoTestInverter with its FrequentistCalculator, and returns the limit and its error.
std::function<std::array<double, 2>()> roostats_limit(const problem& given, const limit_task& task,
                                                      const std::string& backend);

} // namespace bench
