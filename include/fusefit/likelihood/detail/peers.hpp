#pragma once

#include <fusefit/backend/engine.hpp>
#include <fusefit/detail/util/polymorphic.hpp>

#include <cstddef>
#include <exception>
#include <span>
#include <string>

namespace fusefit::detail {

/// The other processes that hold events of the same likelihood. All of them make each call together.
class peers : public polymorphic {
public:
  /// One process counts the yields and the constraints.
  [[nodiscard]] virtual bool is_first() const = 0;

  /// This process's even share of the rows of a table that all have.
  [[nodiscard]] virtual event_range share_of(std::size_t rows) const = 0;

  /// Replaces `results` by their sums over all processes. Throws on all if one has a `failure`, or was asked for
  /// other parameter values.
  virtual void add(std::span<double> results, std::span<const double> parameters,
                   const std::exception_ptr& failure) = 0;

  /// The first process's text that is not empty, with its number.
  virtual std::string first_text(const std::string& text) = 0;

  [[nodiscard]] virtual std::string describe() const = 0;
};

} // namespace fusefit::detail
