// What the parameters of a source say about its place and size.
#pragma once

#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/sky/detail/spectrum_formula.hpp>
#include <fusefit/sky/detail/sphere.hpp>
#include <fusefit/sky/source.hpp>

#include <vector>

namespace fusefit::detail {

inline std::vector<expression> arguments_of(const morphology& shape) {
  return {shape.centre.ra, shape.centre.dec, shape.size};
}

/// Expressions that between them hold all its parameters.
inline std::vector<expression> arguments_of(const sky::source& from) {
  std::vector<expression> arguments = from.spectrum.formula().arguments();
  if (from.shape) append(arguments, arguments_of(*from.shape));
  return arguments;
}

inline std::vector<parameter> parameters_of_sources(const std::vector<sky::source>& sources) {
  std::vector<expression> arguments;
  for (const sky::source& from : sources) append(arguments, arguments_of(from));
  return parameters_of(arguments);
}

inline bool has_form(const sky::source& from, source_form form) { return from.shape && from.shape->form == form; }

/// Whether parameters have a say in its place or size.
inline bool can_move(const sky::source& from) {
  return from.shape && !parameters_of(arguments_of(*from.shape)).empty();
}

/// A point, a disc or a Gaussian, in numbers.
struct round_shape {
  sky::position centre;
  double size = 0;
  source_form form = source_form::gaussian;
};

inline round_shape round_shape_at(const morphology& shape, const parameter_point& point) {
  const std::vector<double> found = point.evaluate(arguments_of(shape));
  // A fitted declination may have passed over a pole.
  return {position_of(direction_at(found[0], found[1])), found[2], shape.form};
}

/// That of a source which has a position.
inline round_shape round_shape_at(const sky::source& from, const parameter_point& point) {
  if (can_move(from)) return round_shape_at(*from.shape, point);
  if (!from.shape) return {*from.position};
  return {*from.position, point.evaluate({from.shape->size}).front(), from.shape->form};
}

inline parameter_point declared_point(const sky::source& from) { return {parameters_of(arguments_of(from)), {}}; }

/// Throws unless its spectrum is a flux or an intensity, for the sake of `what`.
inline void demand_own_spectrum(const sky::source& from, const char* what) {
  if (has_form(from, source_form::cube))
    throw usage_error(concat("source '", from.name, "' has no ", what, ", since its spectrum only scales a cube"));
}

} // namespace fusefit::detail
