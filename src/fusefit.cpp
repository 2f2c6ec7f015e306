// The library, for programs that compile it once. Give this file and all that include fusefit -DFUSEFIT_COMPILED.
#ifndef FUSEFIT_COMPILED
#error "fusefit: compile this file, and every file that includes fusefit, with -DFUSEFIT_COMPILED"
#endif

#define FUSEFIT_DEFINITIONS
#include <fusefit/fusefit.hpp>

template <>
bool fusefit::detail::library_compiled_with_same_flags<EIGEN_MAX_ALIGN_BYTES, EIGEN_MALLOC_ALREADY_ALIGNED,
                                                       fusefit::detail::with_opencl>() {
  return true;
}
