# The warnings that all our own code is built with.
set(fusefit_warnings
  -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion -Wshadow -Wold-style-cast -Wnon-virtual-dtor -Wformat=2
  $<$<BOOL:${FUSEFIT_WERROR}>:-Werror>
  # GCC 12 warns falsely inside the standard library's strings and optionals, and Eigen's AVX-512 code.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>)
