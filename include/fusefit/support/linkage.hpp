// The functions of the .ipp files are inline, unless FUSEFIT_COMPILED says that src/fusefit.cpp has them.
#pragma once

#ifdef FUSEFIT_COMPILED

#include <Eigen/Core>

#define FUSEFIT_INLINE

namespace fusefit::detail {

/// Eigen aligns and frees memory by the instruction set. So a file whose flags choose another than the library's
/// would crash; it fails to link for want of this function instead.
template <int Bytes>
bool library_compiled_with_same_march();
template <>
bool library_compiled_with_same_march<EIGEN_MAX_ALIGN_BYTES>();

inline const bool flags_agree = library_compiled_with_same_march<EIGEN_MAX_ALIGN_BYTES>();

} // namespace fusefit::detail

#else
#define FUSEFIT_INLINE inline
#endif
