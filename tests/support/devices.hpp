// Cases tagged [device] run on the one device that FUSEFIT_BACKEND names, through OpenCL or CUDA.
#pragma once

#include "support/checks.hpp"

#include <fusefit/backend/detail/devices.hpp>
#include <fusefit/backend/device/engine.hpp>

inline ff::device_info tested_device() {
  const std::vector<ff::device_info> all = ff::devices();
  const auto found = std::ranges::find(all, ff::backend{}.name(), &ff::device_info::backend_name);
  REQUIRE(found != all.end());
  return *found;
}

using ff::detail::device::work_limits;

/// That device, as if it had other limits.
inline ff::backend limited(const std::function<void(work_limits&)>& change) {
  const ff::device_info device = tested_device();
  work_limits limits = ff::detail::open_device(device)->limits();
  change(limits);
  return {"limited", [=] {
            return std::make_unique<ff::detail::device::device_engine>(ff::detail::open_device(device, limits));
          }};
}

/// NVIDIA's own, which cases tagged [nvrtc] find through FUSEFIT_NVRTC.
inline const ff::detail::cuda::compiler& real_nvrtc() {
  static const ff::detail::cuda::compiler nvrtc = ff::detail::cuda::find_nvrtc({}, 0);
  return nvrtc;
}

/// Takes a text without kernels/cuda.cu.
inline void check_nvrtc_compiles(const std::string& text) {
  for (const int architecture : {real_nvrtc().architectures().front(), 90}) {
    const auto [image, log] = real_nvrtc().compile(text, architecture);
    CHECK(image.starts_with("\177ELF"));
    CHECK(has(log, ff::detail::concat("for 'sm_", architecture, '\'')));
  }
}

/// What cuda_source() gives, without kernels/cuda.cu.
inline std::string shared_source(const ff::likelihood& like, std::size_t order) {
  const std::string text = ff::cuda_source(like, order);
  REQUIRE(text.starts_with(ff::detail::device::files::cuda));
  return text.substr(ff::detail::device::files::cuda.size());
}

inline void check_nvrtc_compiles(const ff::likelihood& like) {
  for (std::size_t order = 0; order < 3; ++order) check_nvrtc_compiles(shared_source(like, order));
}
