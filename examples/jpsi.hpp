// The J/psi peak in the mass of muon pairs: two Gaussians of one mean over an exponential.
#pragma once

#include <fusefit/core.hpp>

#include <stdexcept>

namespace ff = fusefit;

/// The likelihood of column M of the file that the command line names, or of generated events.
inline ff::likelihood jpsi_likelihood(int argc, char** argv) {
  if (argc > 2) throw std::runtime_error("the only argument is a CSV file with a column M, in GeV");
  const ff::observable mass{"M", 2.8, 3.4};
  const ff::parameter n_sig{"n_sig", 8000, {.min = 0}};
  const ff::parameter n_bkg{"n_bkg", 4000, {.min = 0}};
  const ff::parameter mean{"mean", 3.1};
  const ff::parameter core{"core", 0.5, {.min = 0, .max = 1}};
  const ff::parameter sigma1{"sigma1", 0.02, {.min = 0}};
  const ff::parameter sigma2{"sigma2", 0.05, {.min = 0}};
  const ff::parameter slope{"slope", -1};
  const auto model = n_sig * ff::mix(core, ff::gaussian(mass, mean, sigma1), ff::gaussian(mass, mean, sigma2)) +
                     n_bkg * ff::exponential(mass, slope);

  const ff::dataset data = argc > 1 ? ff::read_csv(argv[1], {mass}) : ff::generate(model, {.seed = 1});
  const auto events = static_cast<double>(data.size());
  return ff::likelihood{model, data}.set(n_sig, events * 2 / 3).set(n_bkg, events / 3);
}
