#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

namespace fusefit::detail {

inline void demand_probability(double p, double above, const char* what) {
  if (!(p > above && p < 1)) throw usage_error(concat(what, " must lie between ", above, " and 1, but is ", p));
}

} // namespace fusefit::detail
