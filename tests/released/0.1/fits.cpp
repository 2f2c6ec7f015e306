// Uses every public name of fits.hpp in release 0.1. It writes a file into the current folder.
#include <fusefit/fits.hpp>
#include <fusefit/fusefit.hpp>

#include "check.hpp"

#include <fitsio.h>

#include <algorithm>

namespace ff = fusefit;

namespace {

void add_table(fitsfile* file, const char* extension, numbers energies, numbers weights, int& status) {
  std::string energy = "ENERGY";
  std::string weight = "WEIGHT";
  std::string type = "D";
  std::vector names{energy.data(), weight.data()};
  std::vector types{type.data(), type.data()};
  fits_create_tbl(file, BINARY_TBL, 0, 2, names.data(), types.data(), nullptr, extension, &status);
  fits_write_col(file, TDOUBLE, 1, 1, 1, std::ssize(energies), energies.data(), &status);
  fits_write_col(file, TDOUBLE, 2, 1, 1, std::ssize(weights), weights.data(), &status);
}

} // namespace

int main() {
  fitsfile* file = nullptr;
  int status = 0;
  fits_create_file(&file, "!events.fits", &status);
  add_table(file, "EVENTS", {1, 2, 30}, {1, 1, 1}, status);
  add_table(file, "OTHERS", {4, 5}, {0.5, 2}, status);
  fits_close_file(file, &status);
  check(status == 0, "the file cannot be written");

  const ff::observable energy{"energy", 0, 10};
  const ff::dataset events = ff::read_fits("events.fits", {energy});
  check(std::ranges::equal(events[energy], numbers{1, 2}) && events.dropped() == 1);

  const ff::observable e{"e", 0, 10};
  const ff::fits_options options{.columns = {"ENERGY"}, .weights = "WEIGHT", .extension = "OTHERS"};
  const ff::dataset others = ff::read_fits("events.fits", {e}, options);
  check(std::ranges::equal(others[e], numbers{4, 5}) && others.sum_of_weights() == 2.5);
  check_throws<ff::data_error>([&] { return ff::read_fits("events.fits", {e}); });
  return failures == 0 ? 0 : 1;
}
