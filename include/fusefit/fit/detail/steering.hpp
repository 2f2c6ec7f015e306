// The numbers that steer the minimiser. The one on the device is compiled with them too.
#pragma once

namespace fusefit::detail::steering {

inline constexpr double least_damping = 1e-10;
inline constexpr double first_damping = 1e-3; ///< after a step has failed without any
inline constexpr double most_damping = 1e14;
inline constexpr double least_gain = 1e-4;       ///< of a step's prediction, for it to be taken
inline constexpr double far_damping = 0.1;       ///< from the start, where the minimum is many errors away
inline constexpr double wary_approach = 0.25;    ///< of the way to a limit, on the word of the outer product
inline constexpr double bold_approach = 0.9;     ///< and on that of the Hessian
inline constexpr double close_approach = 0.9999; ///< and after a landing there was impossible
inline constexpr double landing = 0.1;         ///< a step lands on a limit only from within this many errors of it
inline constexpr double rounding = 4e-15;      ///< of the NLL: a smaller change says nothing
inline constexpr double far_distance = 20;     ///< for each parameter: a start beyond it gets `far_damping`
inline constexpr double near_distance = 2;     ///< for each parameter: within it, passes take the exact Hessian
inline constexpr double patience = 15;         ///< passes, after which they take it anyway
inline constexpr double stretching_gain = 1.5; ///< of a step's prediction, for longer ones to be tried
inline constexpr double most_stretches = 30;   ///< each of which doubles the step
inline constexpr double negligible_curvature = 1e-12; ///< beside the slope squared: the NLL is then a straight line
inline constexpr double least_curvature = 1e-290;     ///< less is none

} // namespace fusefit::detail::steering
