// A way to the totals of a term that is quicker than running its loop over all its rows.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/detail/util/polymorphic.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

/// It gives the `cpu` engine other rows and another loop, whose totals are the same but for rounding.
class shortcut : public polymorphic {
public:
  /// What an engine is to do for one term.
  struct task {
    sample& rows;
    std::shared_ptr<const event_loop>& loop;
  };

  /// Changes the task for one call, if that pays. The outcome must not depend on earlier calls.
  virtual void take(task work, std::span<const double> coefficients, const std::vector<std::size_t>& free) = 0;

  /// Gives it the loop that take() would, and sets memory aside for that.
  virtual void reserve(task work, const std::vector<std::size_t>& free) = 0;

  /// A line, or nothing if it is idle.
  [[nodiscard]] virtual std::string describe() const = 0;
};

} // namespace fusefit::detail
