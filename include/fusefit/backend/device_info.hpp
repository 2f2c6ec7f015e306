#pragma once

#include <fusefit/detail/util/text.hpp>

#include <cstddef>
#include <string>

namespace fusefit {

/// An OpenCL or CUDA device. A card that has both drivers is two devices.
struct device_info {
  std::size_t index = 0;         ///< the N of "opencl:N" or "cuda:N"
  std::string name{};            ///< as its driver gives it
  std::string platform{};        ///< the name of the driver
  bool is_host_cpu = false;      ///< it runs on the same cores as the `cpu` backend
  bool has_doubles = false;      ///< a device without them cannot be used
  std::size_t compute_units = 0; ///< cores of a CPU, or multiprocessors of a GPU
  std::size_t memory_bytes = 0;  ///< the size of its main memory
  std::string kind = "opencl";   ///< or "cuda"
  std::string obstacle{};        ///< why it cannot be used although it has doubles; empty if it can

  /// Whether a backend can run on it.
  [[nodiscard]] bool usable() const { return has_doubles && obstacle.empty(); }

  /// The text that chooses it as a backend, such as "cuda:1".
  [[nodiscard]] std::string backend_name() const { return detail::concat(kind, ':', index); }

  /// One line, which starts with backend_name().
  [[nodiscard]] std::string describe() const {
    return detail::concat(backend_name(), ": ", name, " (", platform, ", ", is_host_cpu ? "a CPU, " : "",
                          compute_units, compute_units == 1 ? " compute unit" : " compute units",
                          has_doubles ? ")" : ", no double precision)",
                          obstacle.empty() ? "" : " cannot be used: ", obstacle);
  }
};

} // namespace fusefit
