#pragma once

#include <fusefit/detail/util/numbering.hpp>
#include <fusefit/math/detail/region.hpp>
#include <fusefit/math/functions.hpp>

#include <memory>
#include <utility>

namespace fusefit::detail {

/// An integral as `value * exp(scale)`. The scale is not finite where the quadrature cannot reach its accuracy.
struct scaled_integral {
  expression value;
  expression scale;

  /// Its derivatives divide by the square of the value, so one that all events share is brought near 1 first.
  [[nodiscard]] expression logarithm() const {
    if (value.root().has_observable) return scale + log(value);
    const expression unit = record(op::frozen, select(value > 0.0 && value < infinity, value, 1.0));
    return scale + log(unit) + log(value / unit);
  }
};

/// The integral of `factor * exp(exponent)`, given in terms of the dummy variables 0, 1, ... of the region.
inline scaled_integral quadrature(const expression& factor, const expression& exponent,
                                  std::shared_ptr<const region> over) {
  const expression scale = record(op::survey, {factor, exponent}, {.over = std::move(over)});
  return {record(op::integral, {factor * exp(exponent - scale), scale}), scale};
}

inline scaled_integral quadrature(const expression& factor, const expression& exponent, region over) {
  return quadrature(factor, exponent, std::make_shared<const region>(std::move(over)));
}

/// As an integral has that lies inside another.
inline bool has_free_dummy(const expression& e) {
  numbering regions;
  regions.enrol(static_cast<const void*>(nullptr));
  for (const expression& survey : nodes_of({e}, op::survey)) regions.enrol(survey.root().attached.over.get());
  for (const expression& dummy : nodes_of({e}, op::dummy))
    if (regions.find(dummy.root().attached.over.get()) == regions.size()) return true;
  return false;
}

} // namespace fusefit::detail
