// Chooses at run time what evaluates a likelihood.
#pragma once

#include <fusefit/backend/balance.hpp>
#include <fusefit/backend/device_info.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/detail/util/lists.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit {

namespace detail {
/// A line for each, with the reason.
struct idle_cards {
  std::vector<std::string> lines{};
};
} // namespace detail

/// The OpenCL devices of all platforms, if the program is built with OpenCL, and then the CUDA devices. Each kind
/// is numbered from 0.
std::vector<device_info> devices();

/// A choice of where to compute. Each likelihood makes its own engine from it.
class backend {
public:
  /// Makes a new engine at each call. It may be called from several threads at once.
  using factory = std::function<std::unique_ptr<engine>()>;

  /// What the environment variable FUSEFIT_BACKEND names, else "cpu".
  backend();

  /// "reference", "cpu", "cpu:4", "direct", "direct:4", "cuda", "cuda:1", "opencl", "opencl:1", "hybrid", or
  /// several parts joined by '+'. "direct" is "cpu" without its shortcuts, such as condensing. Throws backend_error
  /// for any other text, and for a device that is not there or cannot be used.
  explicit backend(std::string_view text) { add_parts(text); }

  /// A user's own backend. Throws usage_error if `make` is empty.
  backend(std::string name, factory make);

  /// Both together, balanced.
  friend backend operator+(backend a, const backend& b) {
    detail::append(a.parts_, b.parts_);
    a.options_.reset();
    return a;
  }

  /// The same parts, balanced in another way, or not at all if the options give a split.
  [[nodiscard]] backend with(balance_options options) const;

  /// The names of its parts, joined by '+'.
  [[nodiscard]] std::string name() const;

  /// If this is `cpu` or `direct` alone, the N of "cpu:N", or 0 for plain "cpu". Nothing for any other backend.
  [[nodiscard]] std::optional<std::size_t> cpu_threads() const {
    return parts_.size() == 1 ? parts_.front().cpu_threads : std::nullopt;
  }

  /// For the library's use.
  [[nodiscard]] bool takes_shortcuts() const { return cpu_threads() && parts_.front().name.starts_with("cpu"); }

  /// For the library's use.
  [[nodiscard]] detail::idle_cards cards_left_out() const;

  /// A new engine, which balances the parts if there are several. It serves one likelihood.
  [[nodiscard]] std::unique_ptr<engine> make_engine() const;

  /// Terms of a likelihood whose backends are equal share an engine. A user's backend, or one that with() has
  /// returned, equals only its own copies.
  bool operator==(const backend&) const = default;

private:
  struct part {
    std::string name;
    factory make;
    std::shared_ptr<char> identity{}; ///< tells users' backends apart
    std::optional<std::size_t> cpu_threads{};
    detail::idle_cards left_out{}; ///< those that "hybrid" did not add to this part

    bool operator==(const part& other) const { return name == other.name && identity == other.identity; }
  };

  void add_parts(std::string_view text);

  void add_part(const std::string& word, std::string_view whole);

  void add_device(const device_info& device);

  std::vector<part> parts_;
  std::shared_ptr<const balance_options> options_;
};

} // namespace fusefit
