// Finds NVIDIA's cards without their driver, to tell a user why they are idle.
#pragma once

#include <fusefit/detail/util/text.hpp>

#include <glob.h>

#include <cstddef>
#include <fstream>
#include <span>
#include <string>

namespace fusefit::detail::cuda {

/// Whether Linux lists a display or 3D controller of NVIDIA's among its PCI devices.
inline bool is_card_on_bus(const std::string& devices = "/sys/bus/pci/devices") {
  const auto word_in = [](const std::string& file) {
    std::string word;
    std::ifstream{file} >> word;
    return word;
  };
  glob_t found{};
  glob(concat(devices, "/*/").c_str(), 0, nullptr, &found); // NOLINT(concurrency-mt-unsafe): it expands no tilde
  bool any = false;
  for (const char* const device : std::span{found.gl_pathv, found.gl_pathc})
    any = any ||
          (word_in(concat(device, "vendor")) == "0x10de" && word_in(concat(device, "class")).starts_with("0x03"));
  globfree(&found);
  return any;
}

} // namespace fusefit::detail::cuda
