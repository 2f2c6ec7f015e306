#pragma once

#include <fusefit/io/detail/csv_fields.hpp>
#include <fusefit/io/detail/line_reader.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace fusefit::detail {

/// The one decimal mark of a file: that of its options, or else the first in its numbers.
class decimal_mark {
public:
  /// `given` is 0 if the mark is to be found.
  explicit decimal_mark(char given) : mark_(given), is_certain_(given != 0) {
    if (given != 0 && given != '.' && given != ',')
      throw usage_error("csv_options::decimal must be a point or a comma");
  }

  /// Takes the number that was read from `field`. Throws if it has the other mark.
  void note(const field_number& number, std::string_view field, const line_reader& file, std::size_t line) {
    if (number.mark == 0) return;
    if (mark_ == 0) {
      mark_ = number.mark;
      first_line_ = line;
      first_example_ = excerpt(field);
    }
    if (number.mark != mark_)
      file.fail(line, excerpt(field), " does not have the decimal mark '", mark_, "' of ",
                first_line_ == 0 ? "csv_options" : concat(first_example_, " on line ", first_line_),
                "; thousands separators are not read");
    is_certain_ = is_certain_ || !number.like_thousands;
  }

  /// Throws if every comma so far could as well separate thousands.
  void demand_certain(const line_reader& file) const {
    if (mark_ == ',' && !is_certain_)
      file.fail(first_line_, "the comma in ", first_example_,
                " could mark decimals or thousands: set csv_options::decimal to ',' if it marks decimals");
  }

private:
  char mark_;
  bool is_certain_;
  std::size_t first_line_ = 0; ///< where the mark was first seen; 0 if it was given
  std::string first_example_;
};

} // namespace fusefit::detail
