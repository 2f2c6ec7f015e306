// The OpenCL devices, with one context and one cache of programs each.
#pragma once

#ifndef CL_HPP_TARGET_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION 120
#endif
#ifndef CL_HPP_MINIMUM_OPENCL_VERSION
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#endif
#include <CL/opencl.hpp>

#include <fusefit/backend/device/embedded.hpp>
#include <fusefit/backend/device/program_cache.hpp>
#include <fusefit/backend/device/runtime.hpp>
#include <fusefit/backend/device_info.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail::opencl {

/// Shared by all threads and engines.
class physical_device {
public:
  physical_device(cl::Device handle, std::string platform, std::size_t index) : handle_(std::move(handle)) {
    const bool cpu =
        (handle_.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU;
    info_ = {index,
             std::string{trim(handle_.getInfo<CL_DEVICE_NAME>())},
             std::move(platform),
             cpu,
             handle_.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_fp64") != std::string::npos,
             handle_.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
             handle_.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()};
    // Twice the preferred width gives a CPU two independent chains of instructions.
    const std::size_t preferred = handle_.getInfo<CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE>();
    limits_ = {.width = preferred > 1 ? std::min<std::size_t>(8, 2 * std::bit_floor(preferred)) : 1,
               .groups = info_.compute_units * 16,
               .constant_bytes = handle_.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>() - kept_by_compiler,
               .local_bytes = handle_.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() - kept_by_compiler,
               .buffer_bytes = handle_.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
               .memory_bytes = info_.memory_bytes};
    if (!cpu) return;
    limits_.value_group = limits_.scalar_group = limits_.warp = 1;
    limits_.derivative_group = 16;
  }

  [[nodiscard]] const device_info& info() const { return info_; }
  [[nodiscard]] const device::work_limits& limits() const { return limits_; }
  [[nodiscard]] const cl::Device& handle() const { return handle_; }
  /// Programs compiled so far.
  [[nodiscard]] std::size_t builds() const { return programs_.builds(); }
  /// What buffers hold now. Some drivers promise memory that they do not have, so the library keeps count.
  [[nodiscard]] std::atomic<std::size_t>& bytes_in_use() { return bytes_in_use_; }

  void check(cl_int status, std::string_view doing) const {
    if (status == CL_SUCCESS) return;
    const bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
                        status == CL_INVALID_BUFFER_SIZE;
    // Drivers also give this code for a kernel that crashed, or that a watchdog ended.
    const char* const other = status == CL_OUT_OF_RESOURCES ? "a kernel failed or resources ran out" : "failed";
    throw backend_error(concat(info_.describe(), ": ", memory ? "out of memory" : other, " while ", doing,
                               " (OpenCL error ", status, ')'));
  }

  const cl::Context& context() {
    const std::scoped_lock lock{mutex_};
    cl_int status = CL_SUCCESS;
    if (context_() == nullptr) context_ = cl::Context{handle_, nullptr, nullptr, nullptr, &status};
    check(status, "opening the device");
    return context_;
  }

  /// Compiles a text, unless it is among the latest that were compiled.
  cl::Program program(const std::string& source) {
    return programs_.get(source, [&] {
      cl_int status = CL_SUCCESS;
      cl::Program built{context(), concat(device::files::opencl, source), false, &status};
      check(status, "reading a program");
      if (status = built.build({handle_}, "-cl-std=CL1.2 -w"); status != CL_SUCCESS)
        throw backend_error(concat(info_.describe(), ": a kernel does not compile (OpenCL error ", status, "):\n",
                                   built.getBuildInfo<CL_PROGRAM_BUILD_LOG>(handle_)));
      return built;
    });
  }

private:
  static constexpr std::size_t kept_by_compiler = 256; ///< bytes of constant memory, and of local memory

  cl::Device handle_;
  device_info info_;
  device::work_limits limits_;
  std::atomic<std::size_t> bytes_in_use_ = 0;
  std::mutex mutex_;
  cl::Context context_;
  device::program_cache<cl::Program> programs_;
};

/// Never destroyed: by the time static destructors run, a driver may be gone.
inline const std::vector<std::unique_ptr<physical_device>>& all_devices() {
  static const auto* const all = [] {
    auto found = std::make_unique<std::vector<std::unique_ptr<physical_device>>>();
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms); // an error here means that there are none
    for (const cl::Platform& platform : platforms) {
      std::vector<cl::Device> handles;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &handles);
      for (const cl::Device& handle : handles)
        found->push_back(
            std::make_unique<physical_device>(handle, platform.getInfo<CL_PLATFORM_NAME>(), found->size()));
    }
    return found.release();
  }();
  return *all;
}

} // namespace fusefit::detail::opencl
