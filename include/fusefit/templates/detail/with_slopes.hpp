#pragma once

#include <fusefit/math/functions.hpp>

namespace fusefit::detail {

/// 0, with the derivatives of a formula.
inline expression slopes_only(const expression& formula) { return log(record(op::unit, formula)); }

/// One number written in two ways: the first has the tighter bounds, and the second gives the derivatives.
inline expression with_slopes_of(const expression& value, const expression& formula) {
  return frozen(value) + slopes_only(formula);
}

} // namespace fusefit::detail
