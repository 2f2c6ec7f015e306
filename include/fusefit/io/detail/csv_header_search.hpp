// Finds the header among the titles and comments at the top of a CSV file. It is the last line with all the wanted
// names above the first row of numbers.
#pragma once

#include <fusefit/io/detail/csv_header.hpp>
#include <fusefit/io/detail/csv_state.hpp>
#include <fusefit/io/detail/line_reader.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

class header_search {
public:
  /// `categories` has one for each wanted name, or else null.
  header_search(const std::vector<std::string>& wanted, const std::vector<const observable*>& categories,
                char separator)
      : wanted_(&wanted), categories_(&categories), separator_(separator) {}

  /// Takes the file's next line. Returns whether it is the first row of numbers, which ends the search.
  bool ends_at(const std::string& line, std::size_t number) {
    csv_header candidate = best_header(line, separator_, *wanted_);
    candidate.line = number;
    const bool is_comment = trim(line).starts_with('#');
    const bool yields_to_plain_header = is_comment && has_all_names() && best_is_plain_;
    if (candidate.missing.empty() && !yields_to_plain_header) {
      best_ = std::move(candidate);
      best_is_plain_ = !is_comment;
      stray_line_ = 0;
    } else if (holds_no_event(line, best_)) {
      if (is_comment) last_comment_ = std::move(candidate);
    } else if (!has_all_names()) {
      keep_if_nearest(line, std::move(candidate));
    } else if (holds_numbers(line)) {
      return true;
    } else if (stray_line_ == 0) {
      stray_line_ = number;
      stray_text_ = line;
    }
    return false;
  }

  /// The header of the lines so far. Throws unless it has each wanted name just once.
  [[nodiscard]] const csv_header& header(const line_reader& file) const {
    if (best_.line == 0) file.fail(1, "the file has no header");
    if (!has_all_names())
      file.fail(best_.line, "no column is named '", best_.missing, "'; the nearest thing to a header is ",
                excerpt(best_.text));
    if (!best_.repeated.empty()) file.fail(best_.line, "more than one column is named '", best_.repeated, '\'');
    return best_;
  }

  /// The first line below the header that is neither empty, a comment nor numbers, such as a row of units; 0 if
  /// none.
  [[nodiscard]] std::size_t stray_line() const { return stray_line_; }
  [[nodiscard]] const std::string& stray_text() const { return stray_text_; }

private:
  [[nodiscard]] bool has_all_names() const { return best_.places.size() == wanted_->size(); }

  /// Until a line has all the names, the one with most of them is kept, to be quoted if none ever has.
  void keep_if_nearest(std::string_view line, csv_header candidate) {
    // NumPy writes its header as a comment, right above the numbers.
    if (best_.line == 0 && starts_with_digit(line)) best_ = last_comment_;
    if (best_.line == 0 || candidate.places.size() > best_.places.size()) best_ = std::move(candidate);
  }

  static bool starts_with_digit(std::string_view line) { return read_number(trim(line).substr(0, 1)).has_value(); }

  /// A line whose quotes do not close counts as a row, which may go on in the next line.
  [[nodiscard]] bool holds_numbers(std::string_view line) const {
    std::vector<std::string_view> fields;
    if (split_fields(line, best_.separator, fields) != split_result::complete) return true;
    for (std::size_t i = 0; const std::size_t place : best_.places) {
      const observable* const category = (*categories_)[i++];
      if (place >= fields.size()) return false;
      if (!read_number(fields[place]) && (category == nullptr || !read_state(fields[place], *category)))
        return false;
    }
    return true;
  }

  const std::vector<std::string>* wanted_;
  const std::vector<const observable*>* categories_;
  char separator_; ///< 0 if it is to be found
  csv_header best_;
  bool best_is_plain_ = false; ///< it has all the names, and is not a comment
  csv_header last_comment_;
  std::size_t stray_line_ = 0;
  std::string stray_text_;
};

} // namespace fusefit::detail
