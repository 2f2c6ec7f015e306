// What the functions that take a fit's result demand of it.
#pragma once

#include <fusefit/detail/util/lists.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/fit/result.hpp>

namespace fusefit::detail {

inline void demand_valid(const fit_result& result, const char* what) {
  if (!result.valid()) throw usage_error(concat(what, " needs a valid fit, but: ", result.message()));
}

/// A parameter's row in the covariance. Throws unless it was free in the fit.
inline Eigen::Index row_of(const fit_result& result, const parameter& p) {
  if (result[p].fixed) throw usage_error(concat("parameter '", p.name(), "' was fixed in this fit"));
  return static_cast<Eigen::Index>(index_of(result.parameters(), p));
}

} // namespace fusefit::detail
