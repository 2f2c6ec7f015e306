#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/sky/detail/map_pixels.hpp>
#include <fusefit/sky/detail/morphology.hpp>
#include <fusefit/sky/source.hpp>

#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline sky::source round_source(std::string name, const morphology& shape, const sky::spectrum& flux) {
  const std::vector<expression> arguments = arguments_of(shape);
  if (!observables_of(arguments).empty())
    throw model_error(concat("the position and size of source '", name, "' can depend on parameters only"));
  const std::vector<double> declared = parameter_point{parameters_of(arguments), {}}.evaluate(arguments);
  const sky::position centre{declared[0], declared[1]};
  direction_of(centre);
  if (!(declared[2] >= 0 && declared[2] <= 90))
    throw model_error(concat("the size of source '", name, "' must be from 0 to 90 degrees, but is ", declared[2]));
  return {std::move(name), flux, centre, true, shape};
}

} // namespace fusefit::detail

namespace fusefit::sky {

FUSEFIT_INLINE source point_source(std::string name, position where, const spectrum& flux,
                                   point_source_options options) {
  detail::direction_of(where);
  return {std::move(name), flux, where, options.inside_only};
}

FUSEFIT_INLINE source disc_source(std::string name, const location& centre, const expression& radius,
                                  const spectrum& flux) {
  return detail::round_source(std::move(name), {detail::source_form::disc, centre, radius}, flux);
}

FUSEFIT_INLINE source gaussian_source(std::string name, const location& centre, const expression& sigma,
                                      const spectrum& flux) {
  return detail::round_source(std::move(name), {detail::source_form::gaussian, centre, sigma}, flux);
}

FUSEFIT_INLINE source isotropic_source(std::string name, const spectrum& intensity) {
  return {std::move(name), intensity, {}, true, detail::morphology{.form = detail::source_form::isotropic}};
}

FUSEFIT_INLINE source template_source(std::string name, const pixel_map& image, const spectrum& flux) {
  image.pixels().demand_image();
  return {
      std::move(name), flux, {}, true, detail::morphology{.form = detail::source_form::image, .picture = image}};
}

FUSEFIT_INLINE source diffuse_source(std::string name, const pixel_map& cube, const spectrum& factor) {
  (void)cube.pixels().energies();
  return {
      std::move(name), factor, {}, true, detail::morphology{.form = detail::source_form::cube, .picture = cube}};
}

} // namespace fusefit::sky
