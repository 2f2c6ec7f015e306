// Opt-in: reads event tables from FITS files. Link with CFITSIO.
#pragma once

#include <fusefit/data/reading.hpp>
#include <fusefit/fusefit.hpp>

#include <fitsio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

struct fits_options {
  std::vector<std::string> columns{}; ///< of each observable, if not its name; letter case does not matter
  std::string weights{};
  std::string extension = "EVENTS";
};

namespace detail {

class fits_table {
public:
  fits_table(const std::filesystem::path& path, std::string extension) : name_(path.string()) {
    // The plain opener, since the usual one reads brackets and URLs in a name as commands.
    fitsfile* opened = nullptr;
    if (!std::filesystem::is_regular_file(path)) throw data_error(name_ + ": no such file");
    fits_open_diskfile(&opened, name_.c_str(), READONLY, &status_);
    file_.reset(opened);
    check("cannot be opened as FITS");
    fits_movnam_hdu(file_.get(), ANY_HDU, extension.data(), 0, &status_);
    check(concat("has no extension '", extension, '\''));
    fits_get_num_rowsll(file_.get(), &rows_, &status_);
    check(concat("extension '", extension, "' is not a table"));
  }

  [[nodiscard]] std::size_t rows() const { return static_cast<std::size_t>(rows_); }

  int column(std::string name) {
    int number = 0;
    int type = 0;
    long repeat = 0;
    fits_get_colnum(file_.get(), CASEINSEN, name.data(), &number, &status_);
    fits_get_eqcoltype(file_.get(), number, &type, &repeat, nullptr, &status_);
    check(concat("has no single column '", name, '\''));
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

private:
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
  std::unique_ptr<fitsfile, closer> file_;
  LONGLONG rows_ = 0;
  int status_ = 0;
};

} // namespace detail

/// Reads a column for each observable, in the file's own units. The file may be gzipped.
inline dataset read_fits(const std::filesystem::path& file, const std::vector<observable>& observables,
                         const fits_options& options = {}) {
  constexpr std::size_t piece = 4096;
  const std::vector<std::string> names = detail::column_names(observables, options.columns, options.weights);
  detail::event_table events{observables, !options.weights.empty()};
  detail::fits_table table{file, options.extension};
  std::vector<int> numbers;
  numbers.reserve(names.size());
  for (const std::string& name : names) numbers.push_back(table.column(name));
  std::vector<std::vector<double>> columns(names.size());
  std::vector<double> row(names.size());
  for (std::size_t first = 0; first < table.rows(); first += piece) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      columns[c].resize(std::min(piece, table.rows() - first));
      table.read(numbers[c], first, columns[c]);
    }
    for (std::size_t i = 0; i < columns.front().size(); ++i) {
      for (std::size_t c = 0; c < row.size(); ++c) row[c] = columns[c][i];
      detail::check_finite(row, names, [&] { return detail::concat(file.string(), ", row ", first + i + 1); });
      events.add_row(row);
    }
  }
  return dataset{std::move(events)};
}

} // namespace fusefit
