// Images and cubes in FITS files.
#pragma once

#include <fusefit/fermi/detail/wcs_grid.hpp>
#include <fusefit/sky/detail/map_pixels.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The lengths of the current extension's axes; none unless it is an image.
inline std::vector<LONGLONG> axes_of_image(fits_file& file) {
  int type = 0;
  int count = 0;
  fits_get_hdu_type(file.get(), &type, file.status());
  if (type == IMAGE_HDU) fits_get_img_dim(file.get(), &count, file.status());
  std::vector<LONGLONG> lengths(static_cast<std::size_t>(count));
  if (count > 0) fits_get_img_sizell(file.get(), count, lengths.data(), file.status());
  file.check("has a header that cannot be read");
  return lengths;
}

/// Moves to an image, by default the first. Returns its width, its height, and its number of planes.
inline std::array<std::size_t, 3> move_to_image(fits_file& file, const std::string& extension) {
  constexpr double most_values = 1e9;
  if (!extension.empty())
    file.move_to(extension);
  else if (!file.find_if([&] { return axes_of_image(file).size() >= 2; }))
    file.fail(file.find_if([&] { return file.keyword("PIXTYPE") == "HEALPIX"; })
                  ? "is a HEALPix map, which is not read: project it first"
                  : "has no image");
  std::vector<LONGLONG> lengths = axes_of_image(file);
  while (lengths.size() > 2 && lengths.back() == 1) lengths.pop_back();
  if (lengths.size() != 2 && lengths.size() != 3)
    file.fail("needs an image of two or three axes, but has one of ", lengths.size());
  lengths.resize(3, 1);
  const double values =
      static_cast<double>(lengths[0]) * static_cast<double>(lengths[1]) * static_cast<double>(lengths[2]);
  if (!(values >= 1 && values <= most_values))
    file.fail("its image has ", values, " values, but may have from 1 to ", most_values);
  return {static_cast<std::size_t>(lengths[0]), static_cast<std::size_t>(lengths[1]),
          static_cast<std::size_t>(lengths[2])};
}

/// Those of the planes of the current image, from the table that it names, or else from one of the Fermi tools'
/// own. A plane that is a bin stands at its geometric centre.
inline std::vector<double> energies_of_planes(fits_file& file, std::size_t planes) {
  std::string name = file.keyword("BANDSHDU");
  if (name.empty()) name = !file.find("ENERGIES") && file.find("EBOUNDS") ? "EBOUNDS" : "ENERGIES";
  fits_table table{file, name};
  if (table.rows() != planes)
    file.fail("its cube has ", planes, " planes, but extension '", name, "' has ", table.rows(), " energies");
  if (table.has("ENERGY_TRUE")) return read_column(table, "ENERGY_TRUE", "MeV");
  if (table.has("ENERGY") || !table.has("E_MIN")) return read_column(table, "ENERGY", "MeV");
  std::vector<double> energies = read_column(table, "E_MIN", "MeV");
  for (std::size_t k = 0; const double top : read_column(table, "E_MAX", "MeV")) {
    energies[k] = std::sqrt(energies[k] * top);
    ++k;
  }
  return energies;
}

/// With a `unit`, it must be a cube, and is converted to that.
inline sky::pixel_map read_map(const std::filesystem::path& path, const std::string& extension,
                               const std::string& unit) {
  fits_file file{path};
  const auto [width, height, planes] = move_to_image(file, extension);
  if (!unit.empty() && planes == 1) file.fail("has an image, but a cube of two or more energies is needed");
  auto places = std::make_shared<const wcs_grid>(file, width, height);
  const std::string given = file.keyword("BUNIT");
  const double factor = unit_factor(file, "the image", given, unit);
  const auto read = [&](std::size_t first, std::span<float> values) {
    float undefined = std::numeric_limits<float>::quiet_NaN();
    int any = 0;
    fits_read_img(file.get(), TFLOAT, static_cast<LONGLONG>(first) + 1, std::ssize(values), &undefined,
                  values.data(), &any, file.status());
    file.check("has an image that cannot be read to its end");
  };
  std::array<float, 1> last{};
  read(width * height * planes - 1, last); // so that a file which is cut short claims no memory
  std::vector<float> values(width * height * planes);
  read(0, values);
  for (float& value : values) value = static_cast<float>(factor * value);
  const std::vector<double> energies = planes == 1 ? std::vector<double>{} : energies_of_planes(file, planes);
  return sky::pixel_map{map_pixels{extension.empty() ? path.filename().string() : extension, std::move(places),
                                   energies, std::move(values), unit.empty() ? given : unit}};
}

} // namespace fusefit::detail
