// One table of a FITS file.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/io/detail/fits_file.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace fusefit::detail {

/// It moves its file to the table, and serves until the file moves on.
class fits_table {
public:
  fits_table(fits_file& file, const std::string& extension) : file_(&file) {
    file.move_to(extension);
    fits_get_num_rowsll(file.get(), &rows_, file.status());
    file.check(concat("extension '", extension, "' is not a table"));
  }

  [[nodiscard]] fits_file& file() const { return *file_; }
  [[nodiscard]] std::size_t rows() const { return static_cast<std::size_t>(rows_); }
  [[nodiscard]] bool has(const std::string& name) const { return !columns_named(name).empty(); }

  /// That of a category may also hold text.
  int column(const std::string& name, bool is_category = false) { return checked_column(name, 1, is_category); }

  /// One that holds `count` numbers in each row.
  int array_column(const std::string& name, std::size_t count) { return checked_column(name, count, false); }

  /// Empty if the header gives none.
  [[nodiscard]] std::string unit_of(int column) const { return file_->keyword(concat("TUNIT", column)); }

  /// Undefined values come as NaN.
  void read(int column, std::size_t first, std::vector<double>& values) {
    double undefined = not_a_number;
    int any = 0;
    fits_read_col(file_->get(), TDOUBLE, column, static_cast<LONGLONG>(first) + 1, 1, std::ssize(values),
                  &undefined, values.data(), &any, file_->status());
    file_->check(concat("cannot be read from row ", first + 1, " on"));
  }

  /// A cell of text; nothing in a column of numbers.
  std::optional<std::string> text(int column, std::size_t row) {
    int type = 0;
    long repeat = 0;
    long width = 0;
    fits_get_eqcoltype(file_->get(), column, &type, &repeat, &width, file_->status());
    if (type != TSTRING) return std::nullopt;
    std::string cell(static_cast<std::size_t>(std::max(repeat, width)) + 2, '\0');
    char* start = cell.data();
    int any = 0;
    fits_read_col_str(file_->get(), column, static_cast<LONGLONG>(row) + 1, 1, 1, std::string{" "}.data(), &start,
                      &any, file_->status());
    file_->check(concat("cannot be read in row ", row + 1));
    return std::string{trim(start)};
  }

private:
  int checked_column(const std::string& name, std::size_t count, bool may_hold_text) {
    const std::vector<int> found = columns_named(name);
    if (found.size() != 1) file_->fail("has ", found.empty() ? "no" : "more than one", " column '", name, '\'');
    int type = 0;
    long repeat = 0;
    fits_get_eqcoltype(file_->get(), found.front(), &type, &repeat, nullptr, file_->status());
    file_->check(concat("column '", name, "' cannot be read"));
    if (may_hold_text && type == TSTRING) return found.front();
    if (static_cast<std::size_t>(repeat) != count || type < 0 || type == TSTRING || type == TLOGICAL ||
        type == TBIT || type == TCOMPLEX || type == TDBLCOMPLEX)
      file_->fail("column '", name, "' does not hold ", count == 1 ? "one number" : concat(count, " numbers"),
                  " in each row");
    return found.front();
  }

  /// CFITSIO's own search takes *, ? and # in a name as wildcards, and a number as a column's place.
  [[nodiscard]] std::vector<int> columns_named(const std::string& name) const {
    int columns = 0;
    fits_get_num_cols(file_->get(), &columns, file_->status());
    std::vector<int> same;
    std::vector<int> in_other_case;
    for (int number = 1; number <= columns; ++number)
      if (const std::string own = file_->keyword(concat("TTYPE", number));
          lower_case(own) == lower_case(trim(name)))
        (own == trim(name) ? same : in_other_case).push_back(number);
    return same.empty() ? in_other_case : same;
  }

  fits_file* file_;
  LONGLONG rows_ = 0;
};

} // namespace fusefit::detail
