#pragma once

#include <fusefit/detail/util/lists.hpp>
#include <fusefit/io/csv.hpp>
#include <fusefit/io/detail/csv_header.hpp>
#include <fusefit/io/detail/line_reader.hpp>
#include <fusefit/io/detail/reading.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

class csv_reader {
public:
  csv_reader(std::istream& in, std::string name, const std::vector<observable>& observables,
             const csv_options& options)
      : lines_(in, std::move(name)), wanted_(column_names(observables, options.columns, options.weights)),
        table_(observables, !options.weights.empty()), row_(wanted_.size()), sums_(wanted_.size()),
        separator_(options.separator), mark_(options.decimal), mark_is_certain_(options.decimal != 0) {
    if (separator_ != 0 && std::string_view{",;\t "}.find(separator_) == std::string_view::npos)
      throw usage_error("csv_options::separator must be a comma, a semicolon, a tab or a space");
    if (mark_ != 0 && mark_ != '.' && mark_ != ',')
      throw usage_error("csv_options::decimal must be a point or a comma");
  }

  dataset read() && {
    for (bool more = find_header(); more; more = next_line()) read_row();
    if (mark_ == ',' && !mark_is_certain_)
      lines_.fail(mark_line_, "the comma in ", mark_example_,
                  " could mark decimals or thousands: set csv_options::decimal to ',' if it marks decimals");
    if (total_line_ != 0)
      lines_.fail(total_line_,
                  "this row is the total of those above, not an event: delete it, or start it with '# '");
    return dataset{std::move(table_)};
  }

private:
  bool next_line() {
    line_.clear();
    return lines_.append_line(line_);
  }

  /// Below the header a comment needs a blank after its '#', so that "#N/A" is not skipped as one.
  [[nodiscard]] bool holds_no_event() const {
    const std::string_view text = trim_field(line_);
    if (header_.width == 1 && text == R"("")") return false; // how pandas writes a missing value in one column
    return text.find_first_not_of(",; \t\"\x1a") == std::string_view::npos || text == "#" || text.starts_with("# ");
  }

  [[nodiscard]] bool holds_numbers() {
    return split_fields(line_, header_.separator, fields_) != split_result::complete ||
           std::ranges::all_of(header_.places,
                               [&](std::size_t i) { return i < fields_.size() && read_number(fields_[i]); });
  }

  /// The header is the last line with all the wanted names above the first row of numbers. Returns whether there
  /// is such a row, and leaves it in `line_`.
  bool find_header() {
    constexpr std::size_t most_lines = 1000;
    std::optional<std::pair<std::size_t, std::string>> stray; // a line between the header and the numbers
    const auto complete = [&] { return header_.places.size() == wanted_.size(); };
    csv_header last_comment;
    bool found_row = false;
    while (!found_row && lines_.line() < most_lines && next_line()) {
      csv_header candidate = best_header(line_, separator_, wanted_);
      candidate.line = lines_.line();
      const bool comment = trim(line_).starts_with('#');
      if (candidate.missing.empty() && !(comment && complete() && header_is_plain_)) {
        header_is_plain_ = !comment;
        header_ = std::move(candidate);
        stray.reset();
      } else if (holds_no_event()) {
        if (comment) last_comment = std::move(candidate);
      } else if (!complete()) {
        // NumPy writes its header as a comment, right above the numbers.
        if (header_.line == 0 && read_number(trim(line_).substr(0, 1))) header_ = last_comment;
        if (header_.line == 0 || candidate.places.size() > header_.places.size()) header_ = std::move(candidate);
      } else if (holds_numbers()) {
        found_row = true;
      } else if (!stray) {
        stray = {lines_.line(), line_};
      }
    }
    if (header_.line == 0) lines_.fail(1, "the file has no header");
    if (!complete())
      lines_.fail(header_.line, "no column is named '", header_.missing, "'; the nearest thing to a header is ",
                  excerpt(header_.text));
    if (!header_.repeated.empty())
      lines_.fail(header_.line, "more than one column is named '", header_.repeated, '\'');
    if (stray) {
      line_ = stray->second;
      split_fields(line_, header_.separator, fields_);
      take_fields(stray->first); // which names what is wrong with it
    }
    return found_row || next_line();
  }

  void read_row() {
    if (holds_no_event()) return;
    const std::size_t first_line = lines_.line();
    for (split_result result{};
         (result = split_fields(line_, header_.separator, fields_)) != split_result::complete;) {
      if (result == split_result::text_after_quote)
        lines_.fail(first_line, "text follows a closing quote in ", excerpt(line_));
      // A quoted field may hold line breaks.
      for (std::size_t from = line_.size(); line_.find('"', from) == std::string::npos;) {
        from = line_.size();
        if (line_.size() > longest_line / 2 || !lines_.append_line(line_ += ' '))
          lines_.fail(first_line, "a quote is never closed");
      }
    }
    take_fields(first_line);
  }

  void take_fields(std::size_t line) {
    while (fields_.size() > header_.width && fields_.back().empty()) fields_.pop_back();
    if (fields_.size() != header_.width)
      lines_.fail(line, "the header on line ", header_.line, " has ", header_.width, " fields, but this row has ",
                  fields_.size(), ": ", excerpt(line_));
    for (std::size_t i = 0; i < row_.size(); ++i) {
      const std::string_view field = fields_[header_.places[i]];
      const std::optional<field_number> number = read_number(field);
      if (!number || !std::isfinite(number->value))
        lines_.fail(line, "column '", wanted_[i], "' ",
                    field.empty() ? "is empty"
                                  : concat("holds ", excerpt(field),
                                           ", which is not a finite number that a double can hold"));
      if (number->mark != 0) note_mark(*number, field, line);
      row_[i] = number->value;
    }
    total_line_ = is_total() ? line : 0;
    for (std::size_t i = 0; i < row_.size(); ++i) sums_[i] += row_[i];
    table_.add_row(row_);
  }

  /// Whether the row is a spreadsheet's total: it holds the sums, perhaps rounded, and says so.
  [[nodiscard]] bool is_total() const {
    const auto rounds_to = [](double sum, double value) { return std::abs(value - sum) <= 1e-3 * std::abs(sum); };
    const auto says_total = [](std::string_view field) {
      return contains({"total", "totals", "grand total", "sum"}, lower_case(field.substr(0, field.find(':'))));
    };
    return table_.size + table_.dropped > 1 && std::ranges::equal(sums_, row_, rounds_to) &&
           std::ranges::any_of(fields_, says_total);
  }

  /// A file has one decimal mark.
  void note_mark(const field_number& number, std::string_view field, std::size_t line) {
    if (mark_ == 0) {
      mark_ = number.mark;
      mark_line_ = line;
      mark_example_ = excerpt(field);
    }
    if (number.mark != mark_)
      lines_.fail(line, excerpt(field), " does not have the decimal mark '", mark_, "' of ",
                  mark_line_ == 0 ? "csv_options" : concat(mark_example_, " on line ", mark_line_),
                  "; thousands separators are not read");
    mark_is_certain_ = mark_is_certain_ || !number.like_thousands;
  }

  line_reader lines_;
  std::vector<std::string> wanted_;
  event_table table_;
  std::vector<double> row_;
  std::vector<double> sums_; ///< of the rows so far
  csv_header header_;
  std::string line_;
  std::vector<std::string_view> fields_;
  std::string mark_example_;
  std::size_t mark_line_ = 0;
  std::size_t total_line_ = 0; ///< of the latest row, if that is a total
  char separator_;
  char mark_;
  bool mark_is_certain_;
  bool header_is_plain_ = false;
};

} // namespace fusefit::detail
