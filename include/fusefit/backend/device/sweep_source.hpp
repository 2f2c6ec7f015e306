// The text of a sweep: the kernel that evaluates a whole formula for each event, and adds up the totals.
#pragma once

#include <fusefit/backend/device/source.hpp>
#include <fusefit/detail/graph/event_formula.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace fusefit::detail::device {

/// Every GPU has this much constant memory for a kernel.
inline constexpr std::size_t usual_constant_bytes = 60'000;

/// It can give the derivatives for every coefficient, so fixing or releasing a parameter changes only which of
/// them it is asked for.
class sweep_source {
public:
  sweep_source(event_formula& formula, pass_kind kind, std::size_t width)
      : derivatives_(formula.moments_for(kind, std::vector(formula.coefficients(), true)).moments),
        coefficients_(formula.coefficients()), writer_(width) {
    const auto recipe = [&](evaluation mode) {
      return formula.recipe_for(pass_kind::value, {}, mode, derivatives_);
    };
    writer_.define("COEFFICIENTS", to_text(coefficients_));
    writer_.define("DERIVATIVES", to_text(derivatives_.size()));
    if (formula.weighted()) writer_.define("WEIGHT_COLUMN", to_text(formula.columns() - 1));
    writer_.define("WEIGHT_ROWS", formula.weighs_moments() ? "2" : "0");
    writer_.add(files::event);
    work_ = writer_.event_function("FAST_PATH density fast", recipe(evaluation::fast));
    writer_.define("exponential", "exponential_by_call");
    writer_.event_function("OUT_OF_LINE density careful", recipe(evaluation::careful));
    for (const auto file : {files::join, files::tile, files::sweep}) writer_.add(file);
  }

  [[nodiscard]] const std::vector<node_id>& derivatives() const { return derivatives_; }
  [[nodiscard]] const std::vector<double>& tables() const { return writer_.tables(); }
  [[nodiscard]] auto changing_tables() const { return writer_.changing_tables(); }
  /// Roughly the instructions for one event.
  [[nodiscard]] std::size_t work() const { return work_; }

  /// Where `row_of` starts in the `constants` of kernels/event.cl, and where they end.
  [[nodiscard]] std::size_t row_of_byte() const { return (coefficients_ + 1) * sizeof(double); }
  [[nodiscard]] std::size_t constant_bytes() const {
    return row_of_byte() + (derivatives_.size() / 2 + 1) * 2 * sizeof(std::uint32_t);
  }

  [[nodiscard]] std::string text(std::size_t constant_memory = usual_constant_bytes) const {
    return concat("#define FIT_CONSTANT_MEMORY ", constant_bytes() <= constant_memory ? 1 : 0, '\n',
                  writer_.text());
  }

private:
  std::vector<node_id> derivatives_;
  std::size_t coefficients_;
  std::size_t work_ = 0;
  source_writer writer_;
};

} // namespace fusefit::detail::device
