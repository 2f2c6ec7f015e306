// The devices of all drivers: finding one by its name, and opening it.
#pragma once

#include <fusefit/backend/cuda/runtime.hpp>
#include <fusefit/backend/device_info.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/error.hpp>
#ifdef FUSEFIT_WITH_OPENCL
#include <fusefit/backend/opencl/runtime.hpp>
#endif

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

/// "opencl" or "cuda". It starts only that driver.
inline std::vector<device_info> devices_of(std::string_view kind) {
  std::vector<device_info> all;
  if (kind == "cuda")
    for (const auto& card : cuda::installation::get().cards()) all.push_back(card->info());
#ifdef FUSEFIT_WITH_OPENCL
  if (kind == "opencl")
    for (const auto& device : opencl::all_devices()) all.push_back(device->info());
#endif
  return all;
}

inline std::string why_no_device(std::string_view kind) {
  if (kind == "cuda") return cuda::installation::get().obstacle();
#ifdef FUSEFIT_WITH_OPENCL
  return "no OpenCL device is present";
#else
  return "no device is present, since the program was built without FUSEFIT_WITH_OPENCL";
#endif
}

/// Without a number, the first usable one, and one that is not the host's CPU if there is any.
inline device_info find_device(std::string_view kind, std::optional<std::size_t> number) {
  const std::vector<device_info> all = devices_of(kind);
  const device_info* chosen = nullptr;
  for (const device_info& device : all)
    if (device.usable() && number.value_or(device.index) == device.index &&
        (chosen == nullptr || (chosen->is_host_cpu && !device.is_host_cpu)))
      chosen = &device;
  if (chosen != nullptr) return *chosen;
  const auto describe = [](const device_info& device) { return device.describe(); };
  throw backend_error(concat("there is no usable device '", kind, number ? concat(':', *number) : "", "'; ",
                             all.empty() ? why_no_device(kind) : "the devices are: " + join(all, "; ", describe)));
}

/// A new queue on a usable device, with its own limits unless others are given.
inline std::unique_ptr<device::runtime> open_device(const device_info& device,
                                                    const std::optional<device::work_limits>& limits = {}) {
#ifdef FUSEFIT_WITH_OPENCL
  if (device.kind == "opencl") return std::make_unique<opencl::runtime>(device.index, limits);
#endif
  return std::make_unique<cuda::runtime>(device.index, limits);
}

} // namespace fusefit::detail
