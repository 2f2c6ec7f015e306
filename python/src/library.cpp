// The library, as the Python package compiles it for each instruction set.
#include "library.hpp"

#ifdef FUSEFIT_WITH_OPENCL
#include "late_opencl.hpp"
#endif

#include "../../src/fusefit.cpp"

#include <utility>

fusefit::python::check_function fusefit::python::exchange_interruption_check(check_function check) {
  return std::exchange(detail::interruption_check, check);
}
