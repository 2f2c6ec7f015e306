// Turns text into backends. Nothing else knows them all.
#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/backend/cpu/engine.hpp>
#include <fusefit/backend/cpu/reference.hpp>
#include <fusefit/backend/hybrid/engine.hpp>
#include <fusefit/detail/util/linkage.hpp>
#ifdef FUSEFIT_WITH_OPENCL
#include <fusefit/backend/device/engine.hpp>
#include <fusefit/backend/opencl/runtime.hpp>
#endif

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE std::vector<device_info> devices() {
  std::vector<device_info> all;
#ifdef FUSEFIT_WITH_OPENCL
  for (const auto& device : detail::opencl::all_devices()) all.push_back(device->info());
#endif
  return all;
}

FUSEFIT_INLINE backend::backend() {
  const char* const text = std::getenv("FUSEFIT_BACKEND"); // NOLINT(concurrency-mt-unsafe): nothing here sets it
  try {
    add_parts(text == nullptr || *text == '\0' ? "cpu" : text);
  } catch (const backend_error& fault) {
    throw backend_error(detail::concat("FUSEFIT_BACKEND: ", fault.what()));
  }
}

FUSEFIT_INLINE backend::backend(std::string name, factory make) {
  if (!make) throw usage_error(detail::concat("backend '", name, "' needs a function that makes its engine"));
  parts_.push_back({std::move(name), std::move(make), std::make_shared<char>()});
}

FUSEFIT_INLINE backend backend::with(balance_options options) const {
  if (!(options.threshold > 0) || options.calls == 0 || options.granularity == 0)
    throw usage_error("balance_options: threshold, calls and granularity must be above 0");
  if (!options.split.empty() && options.split.size() != parts_.size())
    throw usage_error(detail::concat("the split has ", options.split.size(), " shares, but '", name(), "' has ",
                                     parts_.size(), " parts"));
  backend copy = *this;
  copy.options_ = std::make_shared<const balance_options>(std::move(options));
  return copy;
}

FUSEFIT_INLINE std::string backend::name() const {
  return detail::join(parts_, "+", [](const part& p) { return p.name; });
}

FUSEFIT_INLINE std::unique_ptr<engine> backend::make_engine() const {
  std::vector<std::unique_ptr<engine>> engines;
  for (const part& p : parts_)
    if (!engines.emplace_back(p.make()))
      throw backend_error(detail::concat("backend '", p.name, "' made no engine"));
  if (engines.size() == 1) return std::move(engines.front());
  return std::make_unique<detail::hybrid_engine>(std::move(engines), options_ ? *options_ : balance_options{});
}

FUSEFIT_INLINE void backend::add_parts(std::string_view text) {
  if (detail::lower_case(detail::trim(text)) == "hybrid") {
    // A device on the host's own cores adds nothing to the cpu backend.
    add_part("cpu", text);
    for (const device_info& device : devices())
      if (device.has_doubles && !device.is_host_cpu) add_device(device.index);
    return;
  }
  for (const std::string_view word : detail::split_at(text, '+'))
    add_part(detail::lower_case(detail::trim(word)), text);
}

FUSEFIT_INLINE void backend::add_part(const std::string& word, std::string_view whole) {
  const std::size_t colon = word.find(':');
  const std::string kind = word.substr(0, colon);
  const bool plain = colon == std::string::npos;
  const auto number = plain ? std::nullopt : detail::parse<std::size_t>(std::string_view{word}.substr(colon + 1));
  const std::size_t threads = number.value_or(0);
  if (word == "reference")
    parts_.push_back({word, [] { return std::make_unique<detail::reference_engine>(); }});
  else if (kind == "cpu" && (plain || (threads >= 1 && threads <= detail::most_threads)))
    parts_.push_back({.name = word,
                      .make = [threads] { return std::make_unique<detail::cpu_engine>(threads); },
                      .cpu_threads = threads});
  else if (kind == "opencl" && (plain || number))
    add_device(number);
  else
    throw backend_error(detail::concat(
        "'", whole, "' is not a backend: use hybrid, or join with + any of reference, cpu, cpu:THREADS (1 to ",
        detail::most_threads, "), opencl and opencl:DEVICE"));
}

FUSEFIT_INLINE void backend::add_device(std::optional<std::size_t> number) {
  const std::vector<device_info> all = devices();
  const device_info* chosen = nullptr;
  for (const device_info& device : all)
    if (device.has_doubles && number.value_or(device.index) == device.index &&
        (chosen == nullptr || (chosen->is_host_cpu && !device.is_host_cpu)))
      chosen = &device;
#ifdef FUSEFIT_WITH_OPENCL
  if (chosen != nullptr) {
    parts_.push_back({detail::concat("opencl:", chosen->index), [i = chosen->index] {
                        return std::make_unique<detail::device::device_engine>(
                            std::make_unique<detail::opencl::runtime>(i));
                      }});
    return;
  }
  const std::string present =
      all.empty()
          ? "no OpenCL device is present"
          : "the devices are: " + detail::join(all, "; ", [](const device_info& d) { return d.describe(); });
#else
  const std::string present = "no device is present, since the program was built without FUSEFIT_WITH_OPENCL";
#endif
  throw backend_error(detail::concat("there is no usable device 'opencl",
                                     number ? detail::concat(':', *number) : "", "'; ", present));
}

} // namespace fusefit
