#pragma once

#include <fusefit/binned/binned_data.hpp>
#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>

#include <optional>
#include <string>
#include <vector>

namespace fusefit {

/// One model of a workspace's likelihood with its data, as plots and tests of the fit need them.
struct hs3_channel {
  std::string name;                  ///< that of the distribution
  any_model model;                   ///< without its constraints, and on the ranges of the data
  std::vector<observable> over{};    ///< what the model is a density in, and can be plotted along
  std::optional<dataset> events{};   ///< if the data are unbinned
  std::optional<binned_data> bins{}; ///< if they are binned
};

} // namespace fusefit
