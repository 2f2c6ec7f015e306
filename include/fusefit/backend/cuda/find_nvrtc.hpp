// Chooses among the releases of NVRTC that a machine has.
#pragma once

#include <fusefit/backend/cuda/compiler.hpp>
#include <fusefit/detail/util/lists.hpp>

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

namespace fusefit::detail::cuda {

inline std::string environment(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing here sets it
  return value != nullptr && *value != '\0' ? value : otherwise;
}

inline std::optional<compiler> nvrtc_in(const std::string& file) try {
  return compiler{shared_library{file}};
} catch (const backend_error&) {
  return std::nullopt;
}

/// The file that FUSEFIT_NVRTC names. Else the newest NVRTC that suits the driver and the oldest card, on the
/// loader's path or in the toolkit. Failing that it is any, so that an error can say what is wrong.
inline compiler find_nvrtc(version of_driver, int oldest_card) {
  if (const std::string chosen = environment("FUSEFIT_NVRTC", ""); !chosen.empty()) {
    try {
      return compiler{shared_library{chosen}};
    } catch (const backend_error& fault) {
      throw backend_error(concat("FUSEFIT_NVRTC: ", fault.what()));
    }
  }
  std::vector<std::string> files;
  for (int major = of_driver.major; major > 11; --major) files.push_back(concat("libnvrtc.so.", major));
  append(files, {"libnvrtc.so.11.2", concat("libnvrtc.so.", of_driver.major + 1), "libnvrtc.so"});
  const std::string toolkit = environment("CUDA_HOME", "/usr/local/cuda") + "/lib64/";
  std::optional<compiler> first;
  for (const std::string& file : files)
    for (const std::string& path : {file, toolkit + file}) {
      const std::optional<compiler> found = nvrtc_in(path);
      if (!found) continue;
      if (found->release().major <= of_driver.major && found->architectures().front() <= oldest_card) return *found;
      if (!first) first = found;
    }
  if (first) return *first;
  throw backend_error(concat("NVRTC, which compiles the kernels, is neither on the library path nor in ", toolkit,
                             "; install CUDA ", of_driver.major, "'s ", files.front(),
                             ", or set FUSEFIT_NVRTC to that file"));
}

} // namespace fusefit::detail::cuda
