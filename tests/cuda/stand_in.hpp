// What the stand-ins for NVIDIA's driver and NVRTC share with each other, and with the tests.
//
// The environment sets up the machine: STAND_IN_CARDS lists architectures, such as "90 75", and STAND_IN_DRIVER and
// STAND_IN_NVRTC are releases, such as 13000 for 13.0.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <string>

namespace stand_in {

/// What the driver has seen, and the faults that it is to have. It exports one, as `stand_in_controls`.
struct controls {
  std::size_t launches = 0;
  std::size_t most_blocks = 0; ///< of one launch
  std::size_t reads = 0;
  std::size_t bytes_read = 0;
  std::size_t waits = 0; ///< for a stream, or for a copy with pageable memory
  std::size_t modules = 0;
  std::size_t streams = 0;
  std::size_t bytes_in_use = 0;
  std::size_t pinned_bytes = 0;

  std::size_t capacity = std::size_t{1} << 30U; ///< bytes that can be allocated
  long calls_before_failure = -1;               ///< one call then fails, unless this is negative
};

/// An image starts with this, and goes on with a shared library for the host.
struct image_header {
  char magic[8] = "standin"; // NOLINT(modernize-avoid-c-arrays)
  int architecture = 0;
  int release = 0;
  bool is_machine_code = false;
  std::size_t bytes = 0; ///< of the library
};

inline std::string setting(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name); // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : otherwise;
}

} // namespace stand_in
