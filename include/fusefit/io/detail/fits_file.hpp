// A FITS file that is open for reading, through CFITSIO.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/io/detail/plain_name.hpp>

#include <fitsio.h>

#include <array>
#include <concepts>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace fusefit::detail {

/// Throws a data_error that says `what` of a file, unless CFITSIO's status is 0.
inline void check_fits(int status, const std::string& name, const std::string& what) {
  if (status == 0) return;
  std::array<char, FLEN_STATUS> reason{};
  fits_get_errstatus(status, reason.data());
  fits_clear_errmsg();
  throw data_error(concat(name, ": ", what, " (", reason.data(), ')'));
}

struct fits_closer {
  void operator()(fitsfile* file) const {
    int ignored = 0;
    fits_close_file(file, &ignored);
  }
};

/// It stands at one *extension*, which is a header with its table or image.
class fits_file {
public:
  explicit fits_file(const std::filesystem::path& path) : name_(path.string()), path_(path, is_misread) {
    // The plain opener, since the usual one reads brackets and URLs in a name as commands.
    fitsfile* opened = nullptr;
    fits_open_diskfile(&opened, path_.c_str(), READONLY, &status_);
    file_.reset(opened);
    check("cannot be opened as FITS");
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] fitsfile* get() const { return file_.get(); }
  /// For CFITSIO's calls, which do nothing once one has failed.
  [[nodiscard]] int* status() { return &status_; }

  void check(const std::string& what) const { check_fits(status_, name_, what); }

  template <printable... Parts>
  [[noreturn]] void fail(const Parts&... why) const {
    throw data_error(concat(name_, ": ", why...));
  }

  /// The value of a keyword in the current header; empty if it has none.
  [[nodiscard]] std::string keyword(const std::string& key) const {
    std::array<char, FLEN_VALUE> value{};
    int absent = 0;
    if (fits_read_key(file_.get(), TSTRING, key.c_str(), value.data(), nullptr, &absent) != 0) fits_clear_errmsg();
    return std::string{trim(value.data())};
  }

  /// Moves to the first extension that passes a test, and says whether there is one.
  template <std::predicate Test>
  bool find_if(Test is_wanted) {
    for (fits_movabs_hdu(get(), 1, nullptr, &status_); status_ == 0; fits_movrel_hdu(get(), 1, nullptr, &status_))
      if (is_wanted()) return true;
    if (status_ != END_OF_FILE) check("cannot be read to its end");
    status_ = 0;
    fits_clear_errmsg();
    return false;
  }

  /// The same by name. CFITSIO's own search takes *, ? and # as wildcards.
  bool find(const std::string& extension) {
    const std::string wanted = lower_case(trim(extension));
    return find_if(
        [&] { return lower_case(keyword("EXTNAME")) == wanted || lower_case(keyword("HDUNAME")) == wanted; });
  }

  void move_to(const std::string& extension) {
    if (!find(extension)) fail("has no extension '", extension, '\'');
  }

private:
  /// CFITSIO chooses how to unpack a file by these marks, wherever in its path they are.
  static bool is_misread(const std::string& path) {
    const auto has_inside = [&](std::string_view mark) {
      return path.find(mark) != std::string::npos && !path.ends_with(mark);
    };
    return has_inside(".Z") || has_inside(".bz2") || path.size() >= FLEN_FILENAME - 1;
  }

  std::string name_;
  plain_name path_;
  std::unique_ptr<fitsfile, fits_closer> file_;
  int status_ = 0;
};

} // namespace fusefit::detail
