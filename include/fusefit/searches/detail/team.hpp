#pragma once

#include <fusefit/detail/util/polymorphic.hpp>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace fusefit::detail {

/// The processes that share some toys. All of them make each call together. This one is alone.
class team : public polymorphic {
public:
  [[nodiscard]] virtual std::size_t rank() const { return 0; }
  [[nodiscard]] virtual std::size_t size() const { return 1; }

  /// The texts that each process makes. If that throws on any, it throws on all.
  [[nodiscard]] virtual std::vector<std::string> gather(const std::function<std::string()>& make) const {
    return {make()};
  }
};

} // namespace fusefit::detail
