// Turns text into backends. Nothing else knows them all.
#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/backend/cpu/engine.hpp>
#include <fusefit/backend/cpu/reference.hpp>
#include <fusefit/backend/cuda/bus.hpp>
#include <fusefit/backend/detail/devices.hpp>
#include <fusefit/backend/device/engine.hpp>
#include <fusefit/backend/hybrid/choice.hpp>
#include <fusefit/backend/hybrid/engine.hpp>
#include <fusefit/detail/util/linkage.hpp>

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
  std::vector<device_info> all = detail::devices_of("opencl");
  detail::append(all, detail::devices_of("cuda"));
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

FUSEFIT_INLINE detail::idle_cards backend::cards_left_out() const {
  detail::idle_cards all;
  for (const part& p : parts_) detail::append(all.lines, p.left_out.lines);
  return all;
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
    add_part("cpu", text);
    detail::device_choice choice = detail::choose_devices(devices());
    if (detail::devices_of("cuda").empty() && detail::cuda::is_card_on_bus())
      choice.left_out.push_back("cuda: an NVIDIA card is present, but " + detail::why_no_device("cuda"));
    parts_.back().left_out.lines = std::move(choice.left_out);
    for (const device_info& device : choice.taken) add_device(device);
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
  else if ((kind == "cpu" || kind == "direct") && (plain || (threads >= 1 && threads <= detail::most_threads)))
    parts_.push_back({.name = word,
                      .make = [threads] { return std::make_unique<detail::cpu_engine>(threads); },
                      .cpu_threads = threads});
  else if ((kind == "cuda" || kind == "opencl") && (plain || number))
    add_device(detail::find_device(kind, number));
  else
    throw backend_error(detail::concat(
        "'", whole, "' is not a backend: use hybrid, or join with + any of reference, cpu, cpu:THREADS (1 to ",
        detail::most_threads, "), direct, direct:THREADS, cuda, cuda:DEVICE, opencl and opencl:DEVICE"));
}

FUSEFIT_INLINE void backend::add_device(const device_info& device) {
  parts_.push_back({device.backend_name(), [device] {
                      return std::make_unique<detail::device::device_engine>(detail::open_device(device));
                    }});
}

} // namespace fusefit
