#pragma once

#include <fusefit/detail/util/text.hpp>

#include <cstddef>
#include <string>

namespace fusefit {

/// An OpenCL device.
struct device_info {
  std::size_t index = 0;         ///< the N of "opencl:N"
  std::string name{};            ///< as its driver gives it
  std::string platform{};        ///< the name of the driver
  bool is_host_cpu = false;      ///< it runs on the same cores as the `cpu` backend
  bool has_doubles = false;      ///< a device without them cannot be used
  std::size_t compute_units = 0; ///< cores of a CPU, or multiprocessors of a GPU
  std::size_t memory_bytes = 0;  ///< the size of its main memory

  /// One line, which starts with the text that chooses it as a backend.
  [[nodiscard]] std::string describe() const {
    return detail::concat("opencl:", index, ": ", name, " (", platform, ", ", is_host_cpu ? "a CPU, " : "",
                          compute_units, compute_units == 1 ? " compute unit" : " compute units",
                          has_doubles ? ")" : ", no double precision)");
  }
};

} // namespace fusefit
