// Writes maps as FITS images.
#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/io/detail/fits_file.hpp>
#include <fusefit/sky/detail/map_pixels.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace fusefit::detail {

/// The table of a cube's energies, as the Fermi tools and Gammapy both read it.
inline void add_energies(fitsfile* file, const std::string& name, std::vector<double> energies, int& status) {
  std::array<std::string, 3> column{"ENERGY", "1D", "MeV"};
  std::array words{column[0].data(), column[1].data(), column[2].data()};
  fits_create_tbl(file, BINARY_TBL, 0, 1, words.data(), &words[1], &words[2], name.c_str(), &status);
  fits_write_key_str(file, "AXCOLS1", "ENERGY", nullptr, &status);
  fits_write_col(file, TDOUBLE, 1, 1, 1, std::ssize(energies), energies.data(), &status);
}

inline void add_image(fitsfile* file, const sky::pixel_map& image, const std::string& bands, int& status) {
  const std::string& name = image.name();
  if (name.size() + static_cast<std::size_t>(std::ranges::count(name, '\'')) > 68 ||
      std::ranges::any_of(name, [](char c) { return c < ' ' || c > '~'; }))
    throw usage_error(
        concat("FITS cannot hold the name ", excerpt(name), ": it takes up to 68 printable ASCII characters"));
  const std::vector<double> energies = image.energies();
  std::array lengths{static_cast<long>(image.width()), static_cast<long>(image.height()),
                     static_cast<long>(energies.size())};
  fits_create_img(file, FLOAT_IMG, energies.empty() ? 2 : 3, lengths.data(), &status);
  fits_write_key_str(file, "EXTNAME", name.c_str(), nullptr, &status);
  if (const std::string& unit = image.pixels().unit(); !unit.empty())
    fits_write_key_str(file, "BUNIT", unit.c_str(), nullptr, &status);
  for (const std::string& card : image.pixels().places().cards()) fits_write_record(file, card.c_str(), &status);
  if (!energies.empty()) fits_write_key_str(file, "BANDSHDU", bands.c_str(), nullptr, &status);
  fits_write_img(file, TFLOAT, 1, std::ssize(image.values()), const_cast<float*>(image.values().data()), &status);
  if (!energies.empty()) add_energies(file, bands, energies, status);
}

/// The file is made in memory, so that CFITSIO never sees its name, and a refusal leaves an old one whole.
inline void write_maps(const std::filesystem::path& path, const std::vector<sky::pixel_map>& maps) {
  if (maps.empty()) throw usage_error(path.string() + ": there are no maps to write");
  if (lower_case(path.extension().string()) == ".gz")
    throw usage_error(path.string() + ": maps are written unpacked, so the name must not end in .gz");
  void* bytes = nullptr;
  std::size_t room = 0;
  const std::unique_ptr<void*, void (*)(void**)> freed{&bytes, [](void** held) { std::free(*held); }};
  int status = 0;
  fitsfile* opened = nullptr;
  fits_create_memfile(&opened, &bytes, &room, 0, std::realloc, &status);
  std::unique_ptr<fitsfile, fits_closer> file{opened};
  for (std::size_t m = 0; m < maps.size(); ++m)
    add_image(opened, maps[m], m == 0 ? "ENERGIES" : concat("ENERGIES", m + 1), status);
  LONGLONG end = 0;
  fits_flush_file(opened, &status);
  fits_get_hduaddrll(opened, nullptr, nullptr, &end, &status);
  check_fits(status, path.string(), "cannot be written");
  file.reset();
  write_file(path, {static_cast<const char*>(bytes), static_cast<std::size_t>(end)});
}

} // namespace fusefit::detail
