// The sources of a catalogue, and the model of a field that is made from them.
#pragma once

#include <fusefit/sky/observation.hpp>

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace fusefit::sky {

/// A catalogue's spectrum. With t = ln(E / pivot), ln(dN/dE / flux_density) is:
enum class spectral_type : std::uint8_t {
  power_law,    ///< -index t
  log_parabola, ///< -index t - curvature t²
  cutoff,       ///< -index t - curvature (exp(b t) - 1 - b t) / b², where b is the sharpness
};

/// A catalogue's shape.
enum class spatial_type : std::uint8_t {
  point,    ///< it has no size
  disc,     ///< its size is the radius
  gaussian, ///< its size is sigma
  image,    ///< it has a template
};

/// One row of a catalogue.
struct catalogue_source {
  std::string name{};                                ///< without the catalogue's own, as in "J1745.6-2900"
  sky::position position{};                          ///< of its centre
  double significance = 0;                           ///< in sigmas
  spectral_type spectrum = spectral_type::power_law; ///< which formula the next five are for
  double pivot = 1;                                  ///< an energy
  double flux_density = 0;                           ///< dN/dE at the pivot
  double index = 2;                                  ///< at the pivot
  double curvature = 0;                              ///< at the pivot
  double sharpness = 1;                              ///< of a cut-off; 1 for an exponential
  spatial_type shape = spatial_type::point;          ///< which of the next three apply
  double size = 0;                                   ///< in degrees
  std::string template_file{};                       ///< as the catalogue names it
  std::optional<pixel_map> image{};                  ///< that template, if it has been read
};

/// Which sources a field has, which of them are free, and what lies behind them.
struct field_options {
  double margin = 1; ///< sources count up to so many degrees beyond the region, from their rims
  /// Sources within so many degrees of the centre are free. By default, those in the region.
  std::optional<double> free_within{};
  /// So are those in the region that have at least this significance.
  double free_above = std::numeric_limits<double>::infinity();
  /// A free source's index is held unless the catalogue predicts at least so many photons from it in the band.
  double index_above = 10;
  double curvature_above = 1000;             ///< likewise for its curvature
  std::vector<std::string> locate{};         ///< the sources whose position and size are free too
  std::optional<interval> flux_band{};       ///< of the fluxes; by default, the observation's band
  double flux_unit = 1;                      ///< of the fluxes, such as 1e-9
  std::optional<pixel_map> diffuse{};        ///< a cube, for `diffuse_scale` and `diffuse_tilt`
  std::optional<spectrum_table> isotropic{}; ///< per steradian, for `isotropic_scale`
};

/// The catalogue's sources around an observation, from the centre outwards, then "diffuse" and "isotropic". Their
/// parameters start at the catalogue's values, and are named as `J1745.6-2900_flux` is, with the endings `flux`,
/// `index` and `curvature`, and for a source that is located `ra`, `dec` and `size`. Those that are not free are
/// declared fixed.
std::vector<source> field_model(const std::vector<catalogue_source>& catalogue, const observation& seen,
                                const field_options& options = {});

} // namespace fusefit::sky
