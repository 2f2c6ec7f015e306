#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/io/detail/line_reader.hpp>

#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

/// Watches for a spreadsheet's row of totals: a last row that holds the sums of two or more rows, and says so.
class total_row_watch {
public:
  explicit total_row_watch(std::size_t columns) : sums_(columns) {}

  /// Takes the wanted numbers of the next row, and all its fields.
  void note(std::span<const double> row, std::span<const std::string_view> fields, std::size_t line) {
    total_line_ = rows_ > 1 && holds_sums(row) && says_total(fields) ? line : 0;
    for (std::size_t i = 0; i < row.size(); ++i) sums_[i] += row[i];
    ++rows_;
  }

  /// Throws if the latest row is a total.
  void demand_none(const line_reader& file) const {
    if (total_line_ != 0)
      file.fail(total_line_,
                "this row is the total of those above, not an event: delete it, or start it with '# '");
  }

private:
  [[nodiscard]] bool holds_sums(std::span<const double> row) const {
    constexpr double rounding = 1e-3;
    for (std::size_t i = 0; i < row.size(); ++i)
      if (!(std::abs(row[i] - sums_[i]) <= rounding * std::abs(sums_[i]))) return false;
    return true;
  }

  static bool says_total(std::span<const std::string_view> fields) {
    for (const std::string_view field : fields) {
      const std::string label = lower_case(field.substr(0, field.find(':')));
      if (label == "total" || label == "totals" || label == "grand total" || label == "sum") return true;
    }
    return false;
  }

  std::vector<double> sums_;
  std::size_t rows_ = 0;
  std::size_t total_line_ = 0; ///< of the latest row, if that is a total
};

} // namespace fusefit::detail
