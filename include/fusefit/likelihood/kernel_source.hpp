#pragma once

#include <fusefit/likelihood/likelihood.hpp>

#include <cstddef>
#include <string>

namespace fusefit {

/// The OpenCL C that a GPU runs for one term of a likelihood, with derivatives up to order 0, 1 or 2.
/// It needs no device, and no OpenCL in the build.
std::string opencl_source(const likelihood& like, std::size_t order = 0, std::size_t term = 0);

/// The same kernel in CUDA C++, as NVRTC gets it. It needs no device, and no CUDA.
std::string cuda_source(const likelihood& like, std::size_t order = 0, std::size_t term = 0);

} // namespace fusefit
