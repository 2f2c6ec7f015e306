// The NVIDIA cards of this machine, and what keeps any of them from being used.
#pragma once

#include <fusefit/backend/cuda/driver.hpp>
#include <fusefit/backend/cuda/find_nvrtc.hpp>
#include <fusefit/backend/device/program_cache.hpp>
#include <fusefit/backend/device/runtime.hpp>
#include <fusefit/backend/device/sweep_source.hpp>
#include <fusefit/backend/device_info.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail::cuda {

/// Cards of one architecture share their compiled kernels.
struct toolchain {
  std::optional<compiler> nvrtc{};
  std::string obstacle{}; ///< why no card can use it
  device::program_cache<std::shared_ptr<const std::string>> images{};

  toolchain(version of_driver, int oldest_card) {
    try {
      const version release = nvrtc.emplace(find_nvrtc(of_driver, oldest_card)).release();
      if (release.major > of_driver.major)
        obstacle =
            concat("the driver, which is for CUDA ", of_driver.text(), ", is older than NVRTC ", release.text(),
                   "; update the driver, or set FUSEFIT_NVRTC to an NVRTC of CUDA ", of_driver.major);
    } catch (const backend_error& fault) {
      obstacle = fault.what();
    }
  }
};

/// Shared by all threads and engines.
class card {
public:
  card(const driver& api, toolchain& tools, std::size_t number, int card_handle)
      : api_(api), tools_(tools), handle_(card_handle), architecture_(api.architecture_of(card_handle)) {
    constexpr std::string_view doing = "describing a card";
    std::array<char, 256> name{};
    api.check(api.card_name(name.data(), static_cast<int>(name.size()) - 1, handle_), doing);
    api.check(api.card_memory(&info_.memory_bytes, handle_), doing);
    info_.index = number;
    info_.name = name.data();
    info_.platform = concat("CUDA ", api.newest_release().text(), ", sm_", architecture_);
    info_.has_doubles = true;
    info_.compute_units = static_cast<std::size_t>(attribute(card_attribute::multiprocessors));
    info_.kind = "cuda";
    info_.obstacle = obstacle();
    limits_ = {.groups = info_.compute_units * 32,
               .constant_bytes = device::usual_constant_bytes,
               .local_bytes = static_cast<std::size_t>(attribute(card_attribute::most_shared_bytes)),
               .buffer_bytes = info_.memory_bytes,
               .memory_bytes = info_.memory_bytes};
  }

  [[nodiscard]] const driver& api() const { return api_; }
  [[nodiscard]] const device_info& info() const { return info_; }
  [[nodiscard]] const device::work_limits& limits() const { return limits_; }
  [[nodiscard]] const toolchain& tools() const { return tools_; }

  void check(status code, std::string_view doing) const {
    if (code == 0) return;
    throw backend_error(
        concat(info_.describe(), ": failed while ", doing, ": ", api_.explain(code),
               code == out_of_memory ? "; free some, use the cpu backend, or give this card a smaller share" : ""));
  }

  /// The primary one, which the user's own CUDA code shares. It is kept until the program ends.
  handle context() {
    const std::scoped_lock lock{mutex_};
    if (context_ == nullptr) check(api_.retain_context(&context_, handle_), "opening the card");
    return context_;
  }

  std::shared_ptr<const std::string> image_of(const std::string& source) try {
    return tools_.images.get(concat(architecture_, source), [&] {
      return std::make_shared<const std::string>(tools_.nvrtc->compile(source, architecture_).image);
    });
  } catch (const backend_error& fault) {
    throw backend_error(concat(info_.describe(), ": ", fault.what()));
  }

private:
  [[nodiscard]] int attribute(int which) const { return api_.attribute_of(handle_, which); }

  [[nodiscard]] std::string obstacle() const {
    if (attribute(card_attribute::compute_mode) == prohibited_mode) return "its compute mode is set to prohibited";
    if (!tools_.obstacle.empty()) return tools_.obstacle;
    const int oldest = tools_.nvrtc->architectures().front();
    if (architecture_ >= oldest) return {};
    return concat("NVRTC ", tools_.nvrtc->release().text(), " compiles for no card older than sm_", oldest,
                  "; set FUSEFIT_NVRTC to an older NVRTC");
  }

  const driver& api_;
  toolchain& tools_;
  int handle_;
  int architecture_;
  device_info info_;
  device::work_limits limits_;
  std::mutex mutex_;
  handle context_ = nullptr;
};

class installation {
public:
  /// Never destroyed: by the time static destructors run, the driver may be gone.
  static const installation& get() {
    static const auto* const only = new installation;
    return *only;
  }

  [[nodiscard]] const std::vector<std::unique_ptr<card>>& cards() const { return cards_; }
  /// Why there are none.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

private:
  installation() {
    try {
      const driver& api = api_.emplace();
      api.check(api.init(0), "starting");
      const std::vector<int> handles = api.cards();
      if (handles.empty()) throw backend_error("NVIDIA's driver sees no card");
      int oldest = api.architecture_of(handles.front());
      for (const int each : handles) oldest = std::min(oldest, api.architecture_of(each));
      tools_.emplace(api.newest_release(), oldest);
      for (const int each : handles) cards_.push_back(std::make_unique<card>(api, *tools_, cards_.size(), each));
    } catch (const backend_error& fault) {
      obstacle_ = api_ ? fault.what() : concat("NVIDIA's driver cannot be loaded: ", fault.what());
      cards_.clear();
    }
  }

  std::optional<driver> api_;
  std::optional<toolchain> tools_;
  std::vector<std::unique_ptr<card>> cards_;
  std::string obstacle_;
};

} // namespace fusefit::detail::cuda
