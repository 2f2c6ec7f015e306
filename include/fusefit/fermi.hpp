// Opt-in: reads the files of the Fermi tools and of Gammapy, and writes maps. Link with CFITSIO, WCSLIB and zlib.
//
// Any file may be gzipped. What is read is converted to MeV, cm², seconds, steradians and degrees; a file that
// names no unit is taken to have those, as the Fermi tools' files do. A fault in a file is a data_error that names
// it.
#pragma once

#include <fusefit/fermi/detail/catalogue_file.hpp>
#include <fusefit/fermi/detail/event_file.hpp>
#include <fusefit/fermi/detail/map_file.hpp>
#include <fusefit/fermi/detail/map_writer.hpp>
#include <fusefit/fermi/detail/spectrum_file.hpp>
#include <fusefit/fits.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace fusefit::sky {

/// The photons of an event list in a region and a band, with the observables "energy", "ra" and "dec". It is an
/// error if the cuts that the file records have left out part of either.
inline dataset read_events(const std::filesystem::path& file, const region& circle, interval band) {
  return detail::event_file{file}.photons(circle, band);
}

/// An exposure cube, from `gtexpcube2` or Gammapy. Without the name of an extension, the file's first image.
inline exposure read_exposure(const std::filesystem::path& file, const std::string& extension = {}) {
  return exposure{detail::read_map(file, extension, "cm2 s")};
}

/// A cube of diffuse emission, for diffuse_source.
inline pixel_map read_diffuse(const std::filesystem::path& file, const std::string& extension = {}) {
  return detail::read_map(file, extension, "cm-2 s-1 MeV-1 sr-1");
}

/// Any image or cube, such as a template, with its values as they stand.
inline pixel_map read_map(const std::filesystem::path& file, const std::string& extension = {}) {
  return detail::read_map(file, extension, {});
}

/// A point-spread function as `gtpsf` writes it.
inline psf read_psf(const std::filesystem::path& file) {
  detail::fits_file opened{file};
  detail::fits_table rings{opened, "THETA"};
  const std::vector<double> thetas = detail::read_column(rings, "Theta", "deg");
  detail::fits_table table{opened, "PSF"};
  std::vector<double> energies;
  std::vector<double> angles;
  const std::vector<double> values = detail::read_column(table, "Psf", "sr-1", thetas.size());
  for (const double energy : detail::read_column(table, "Energy", "MeV")) {
    energies.insert(energies.end(), thetas.size(), energy);
    detail::append(angles, thetas);
  }
  return detail::blaming(opened.name(), [&] { return psf::table(energies, angles, values); });
}

/// A text file with an energy in MeV and dN/dE on each line, as that of the isotropic emission. Blanks part the
/// numbers, a third is ignored, and # starts a comment.
inline spectrum_table read_spectrum(const std::filesystem::path& file) { return detail::read_spectrum(file); }

/// The 3FHL, 3FGL or 4FGL catalogue. With the folder of its `templates`, those that are there are read too.
inline std::vector<catalogue_source> read_catalogue(const std::filesystem::path& file,
                                                    const std::filesystem::path& templates = {}) {
  return detail::catalogue_file{file}.sources(templates);
}

/// Writes maps with their coordinates, each as an image under its name. It replaces any file of that name.
inline void write_fits(const std::filesystem::path& file, const std::vector<pixel_map>& maps) {
  detail::write_maps(file, maps);
}

} // namespace fusefit::sky
