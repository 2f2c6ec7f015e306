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
struct backend_access;
} // namespace detail

/// The OpenCL devices of all platforms. Empty where there are none, or the program is built without OpenCL.
std::vector<device_info> devices();

/// A recipe for engines. Each likelihood makes its own engine from it.
class backend {
public:
  using factory = std::function<std::unique_ptr<engine>()>;

  /// What the environment variable FUSEFIT_BACKEND names, else "cpu".
  backend();

  /// "reference", "cpu", "cpu:4", "opencl", "opencl:1", "hybrid", or several parts joined by '+'.
  explicit backend(std::string_view text) { add_parts(text); }

  /// A user's own backend.
  backend(std::string name, factory make);

  /// Both together, balanced.
  friend backend operator+(backend a, const backend& b) {
    detail::append(a.parts_, b.parts_);
    a.options_.reset();
    return a;
  }

  /// The same parts, balanced in another way, or not at all if the options give a split.
  [[nodiscard]] backend with(balance_options options) const;

  [[nodiscard]] std::string name() const;

  [[nodiscard]] std::unique_ptr<engine> make_engine() const;

  bool operator==(const backend&) const = default;

private:
  friend detail::backend_access;

  struct part {
    std::string name;
    factory make;
    std::shared_ptr<char> identity{}; ///< tells users' backends apart

    bool operator==(const part& other) const { return name == other.name && identity == other.identity; }
  };

  void add_parts(std::string_view text);

  void add_part(const std::string& word, std::string_view whole);

  /// Without a number, the first device with doubles, and one that is not the host's CPU if there is any.
  void add_device(std::optional<std::size_t> number);

  std::vector<part> parts_;
  std::shared_ptr<const balance_options> options_;
};

struct detail::backend_access {
  static bool is_users(const backend& chosen) { return chosen.parts_.front().identity != nullptr; }
};

} // namespace fusefit
