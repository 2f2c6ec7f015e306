// The functions of the .ipp files are inline, unless FUSEFIT_COMPILED says that src/fusefit.cpp has them.
// FUSEFIT_DEFINITIONS makes the umbrella headers include those files.
#pragma once

#ifdef FUSEFIT_COMPILED

#include <Eigen/Core>

#define FUSEFIT_INLINE

namespace fusefit::detail {

#ifdef FUSEFIT_WITH_OPENCL
inline constexpr bool with_opencl = true;
#else
inline constexpr bool with_opencl = false;
#endif

/// How Eigen aligns and frees memory depends on the instruction set, and on AddressSanitizer. A file that differs
/// in that from the library would crash; it fails to link for want of this function instead.
template <int Bytes, int ByMalloc, bool OpenCL>
bool library_compiled_with_same_flags();
template <>
bool library_compiled_with_same_flags<EIGEN_MAX_ALIGN_BYTES, EIGEN_MALLOC_ALREADY_ALIGNED, with_opencl>();

inline const bool flags_agree =
    library_compiled_with_same_flags<EIGEN_MAX_ALIGN_BYTES, EIGEN_MALLOC_ALREADY_ALIGNED, with_opencl>();

} // namespace fusefit::detail

#else
#define FUSEFIT_INLINE inline
#define FUSEFIT_DEFINITIONS
#endif
