// Which devices the backend "hybrid" takes beside the CPU.
#pragma once

#include <fusefit/backend/device_info.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace fusefit::detail {

struct device_choice {
  std::vector<device_info> taken{};
  std::vector<std::string> left_out{}; ///< a line for each of the other cards, with the reason
};

/// A device on the host's own cores adds nothing to the cpu backend. A card that CUDA can use is not taken again
/// through OpenCL, whose driver gives it the same name.
inline device_choice choose_devices(const std::vector<device_info>& all) {
  device_choice choice;
  for (const device_info& device : all) {
    if (device.is_host_cpu) continue;
    const auto is_its_twin = [&](const device_info& other) {
      return device.kind == "opencl" && other.kind == "cuda" && other.usable() && other.name == device.name;
    };
    if (!device.usable())
      choice.left_out.push_back(device.describe());
    else if (std::ranges::any_of(all, is_its_twin))
      choice.left_out.push_back(device.describe() + " is the same card as a CUDA device");
    else
      choice.taken.push_back(device);
  }
  return choice;
}

} // namespace fusefit::detail
