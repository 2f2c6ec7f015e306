// The formula that a request sums, as a flat list of steps that an engine can interpret or compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace fusefit {

namespace detail {
struct listed_formula;
struct listed_step;
} // namespace detail

/// What one row of a table adds to some totals. The value, the gradient and the Hessian of a likelihood each have
/// a formula of their own, with derivatives, weights and the care that far tails need already written into it.
///
/// It is immutable. Copies are cheap, may be read from any thread, and stay valid after the likelihood has gone.
class row_formula {
public:
  /// Gives one number for each row. It is valid as long as any copy of its formula.
  class step {
  public:
    /// For the library's use.
    explicit step(const detail::listed_step& listed) : listed_(&listed) {}

    /// "coefficient" or "column" for a number that the request brings, "constant", or the name of a function of
    /// the operands, such as "add" or "exp". Later releases add functions: leave any that you do not know to
    /// compute().
    [[nodiscard]] std::string_view operation() const;

    /// The places in steps() of the earlier steps whose values it takes, in order.
    [[nodiscard]] std::span<const std::size_t> operands() const;

    /// Which coefficient or column it reads; 0 for other steps.
    [[nodiscard]] std::size_t index() const;

    /// The numbers that a "bin" or an "entry" looks up; empty for steps that have none.
    [[nodiscard]] std::span<const double> table() const;

    /// Its value, as the library computes it from the values of its operands; a constant has none. Throws
    /// usage_error for a coefficient or a column, and for the wrong number of values.
    [[nodiscard]] double compute(std::span<const double> operand_values) const;

  private:
    const detail::listed_step* listed_;
  };

  /// What a row adds to one total: the product of the values of two steps.
  struct summand {
    std::size_t left = 0;  ///< a place in steps()
    std::size_t right = 0; ///< another; that of a constant 1 where the total is a plain sum
  };

  /// For the library's use.
  explicit row_formula(std::shared_ptr<const detail::listed_formula> listed) : listed_(std::move(listed)) {}

  /// A key under which to keep what you compile: within one process, equal identities mean equal steps and
  /// summands. It stays the same from call to call, and from toy to toy on one thread of a study.
  [[nodiscard]] std::uint64_t identity() const;

  /// In an order in which they can be computed.
  [[nodiscard]] std::span<const step> steps() const;

  /// One for each total.
  [[nodiscard]] std::span<const summand> summands() const;

private:
  std::shared_ptr<const detail::listed_formula> listed_;
};

} // namespace fusefit
