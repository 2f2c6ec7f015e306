// One table of a FITS file, read through CFITSIO.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/io/detail/plain_name.hpp>

#include <fitsio.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

class fits_table {
public:
  fits_table(const std::filesystem::path& path, const std::string& extension)
      : name_(path.string()), path_(path, is_misread) {
    // The plain opener, since the usual one reads brackets and URLs in a name as commands.
    fitsfile* opened = nullptr;
    fits_open_diskfile(&opened, path_.c_str(), READONLY, &status_);
    file_.reset(opened);
    check("cannot be opened as FITS");
    move_to(extension);
    fits_get_num_rowsll(file_.get(), &rows_, &status_);
    check(concat("extension '", extension, "' is not a table"));
  }

  [[nodiscard]] std::size_t rows() const { return static_cast<std::size_t>(rows_); }

  /// That of a category may also hold text.
  int column(const std::string& name, bool is_category = false) {
    const int number = column_number(name);
    int type = 0;
    long repeat = 0;
    fits_get_eqcoltype(file_.get(), number, &type, &repeat, nullptr, &status_);
    check(concat("column '", name, "' cannot be read"));
    if (is_category && type == TSTRING) return number;
    if (repeat != 1 || type < 0 || type == TSTRING || type == TLOGICAL || type == TBIT || type == TCOMPLEX ||
        type == TDBLCOMPLEX)
      throw data_error(concat(name_, ": column '", name, "' does not hold one number in each row"));
    return number;
  }

  /// Undefined values come as NaN.
  void read(int column, std::size_t first, std::vector<double>& values) {
    double undefined = not_a_number;
    int any = 0;
    fits_read_col(file_.get(), TDOUBLE, column, static_cast<LONGLONG>(first) + 1, 1, std::ssize(values), &undefined,
                  values.data(), &any, &status_);
    check(concat("cannot be read from row ", first + 1, " on"));
  }

  /// A cell of text; nothing in a column of numbers.
  std::optional<std::string> text(int column, std::size_t row) {
    int type = 0;
    long repeat = 0;
    long width = 0;
    fits_get_eqcoltype(file_.get(), column, &type, &repeat, &width, &status_);
    if (type != TSTRING) return std::nullopt;
    std::string cell(static_cast<std::size_t>(std::max(repeat, width)) + 2, '\0');
    char* start = cell.data();
    int any = 0;
    fits_read_col_str(file_.get(), column, static_cast<LONGLONG>(row) + 1, 1, 1, std::string{" "}.data(), &start,
                      &any, &status_);
    check(concat("cannot be read in row ", row + 1));
    return std::string{trim(start)};
  }

private:
  /// CFITSIO chooses how to unpack a file by these marks, wherever in its path they are.
  static bool is_misread(const std::string& path) {
    const auto has_inside = [&](std::string_view mark) {
      return path.find(mark) != std::string::npos && !path.ends_with(mark);
    };
    return has_inside(".Z") || has_inside(".bz2") || path.size() >= FLEN_FILENAME - 1;
  }

  /// The value of a keyword in the current header; empty if it has none.
  std::string keyword(const std::string& key) {
    std::array<char, FLEN_VALUE> value{};
    int absent = 0;
    if (fits_read_key(file_.get(), TSTRING, key.c_str(), value.data(), nullptr, &absent) != 0) fits_clear_errmsg();
    return std::string{trim(value.data())};
  }

  // CFITSIO's own searches take *, ? and # in a name as wildcards, and a number as a column's place.
  void move_to(const std::string& extension) {
    const std::string wanted = lower_case(trim(extension));
    while (status_ == 0 && lower_case(keyword("EXTNAME")) != wanted && lower_case(keyword("HDUNAME")) != wanted)
      fits_movrel_hdu(file_.get(), 1, nullptr, &status_);
    check(concat("has no extension '", extension, '\''));
  }

  int column_number(const std::string& name) {
    int columns = 0;
    fits_get_num_cols(file_.get(), &columns, &status_);
    std::vector<int> same;
    std::vector<int> in_other_case;
    for (int number = 1; number <= columns; ++number)
      if (const std::string own = keyword(concat("TTYPE", number)); lower_case(own) == lower_case(trim(name)))
        (own == trim(name) ? same : in_other_case).push_back(number);
    const std::vector<int>& found = same.empty() ? in_other_case : same;
    if (found.size() != 1)
      throw data_error(concat(name_, ": has ", found.empty() ? "no" : "more than one", " column '", name, '\''));
    return found.front();
  }

  void check(const std::string& what) const {
    if (status_ == 0) return;
    std::array<char, FLEN_STATUS> reason{};
    fits_get_errstatus(status_, reason.data());
    fits_clear_errmsg();
    throw data_error(concat(name_, ": ", what, " (", reason.data(), ')'));
  }

  struct closer {
    void operator()(fitsfile* file) const {
      int ignored = 0;
      fits_close_file(file, &ignored);
    }
  };

  std::string name_;
  plain_name path_;
  std::unique_ptr<fitsfile, closer> file_;
  LONGLONG rows_ = 0;
  int status_ = 0;
};

} // namespace fusefit::detail
