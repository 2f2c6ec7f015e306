#pragma once

#include <fusefit/shapes/axis.hpp>

namespace fusefit {

/// How a convolution treats the ends of its range, and how exact it is.
struct convolution_options {
  bool cyclic = false;    ///< what leaves the range at one end comes back at the other, as for an angle
  double accuracy = 1e-9; ///< relative, at every point of the range; from 1e-12 to 1e-3
};

/// The density of x = u + r, where u follows `signal` and the offset r follows `kernel`. Each is a density in one
/// observable, and may be conditional on others.
///
/// One that is in an observable of its own is 0 outside that one's range. One that is in `x` itself goes on as its
/// formula does, as far beyond the range as it matters. Throws model_error if no margin is wide enough.
pdf convolution(const shapes::axis& x, const pdf& signal, const pdf& kernel,
                const convolution_options& options = {});

} // namespace fusefit
