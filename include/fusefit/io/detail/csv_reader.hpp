// A CSV file as a dataset: finds the header, then splits each row into fields and reads the wanted numbers.
#pragma once

#include <fusefit/detail/util/interruption.hpp>
#include <fusefit/io/csv.hpp>
#include <fusefit/io/detail/csv_decimal_mark.hpp>
#include <fusefit/io/detail/csv_header_search.hpp>
#include <fusefit/io/detail/csv_total_row.hpp>
#include <fusefit/io/detail/line_reader.hpp>
#include <fusefit/io/detail/reading.hpp>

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
      : file_(in, std::move(name)), wanted_(column_names(observables, options.columns, options.weights)),
        table_(observables, !options.weights.empty()), separator_(checked_separator(options.separator)),
        decimals_(options.decimal), totals_(wanted_.size()), numbers_(wanted_.size()) {
    for (std::size_t i = 0; i < wanted_.size(); ++i) categories_.push_back(category_of_column(table_, i));
  }

  dataset read() && {
    for (bool more = skip_to_first_row(); more; more = next_line()) {
      if (file_.line() % 4096 == 0) allow_interruption();
      if (holds_no_event(text_, header_)) continue;
      split_row();
      add_event();
    }
    decimals_.demand_certain(file_);
    totals_.demand_none(file_);
    return dataset{std::move(table_)};
  }

private:
  static char checked_separator(char separator) {
    if (separator != 0 && std::string_view{",;\t "}.find(separator) == std::string_view::npos)
      throw usage_error("csv_options::separator must be a comma, a semicolon, a tab or a space");
    return separator;
  }

  /// Starts a new row. False at the end of the file.
  bool next_line() {
    text_.clear();
    line_ = file_.line() + 1;
    return file_.append_line(text_);
  }

  /// Finds the header on the way. False if no line is left to read.
  bool skip_to_first_row() {
    constexpr std::size_t most_lines = 1000;
    header_search search{wanted_, categories_, separator_};
    bool at_row = false;
    while (!at_row && file_.line() < most_lines && next_line()) at_row = search.ends_at(text_, line_);
    header_ = search.header(file_);
    if (search.stray_line() == 0) return at_row || next_line();
    // Read as a row, a stray line is refused for what is wrong with it.
    line_ = search.stray_line();
    text_ = search.stray_text();
    return true;
  }

  /// Fills `fields_` with as many as the header has.
  void split_row() {
    for (;;) {
      const split_result result = split_fields(text_, header_.separator, fields_);
      if (result == split_result::complete) break;
      if (result == split_result::text_after_quote)
        file_.fail(line_, "text follows a closing quote in ", excerpt(text_));
      extend_to_next_quote();
    }
    while (fields_.size() > header_.width && fields_.back().empty()) fields_.pop_back();
    if (fields_.size() != header_.width)
      file_.fail(line_, "the header on line ", header_.line, " has ", header_.width, " fields, but this row has ",
                 fields_.size(), ": ", excerpt(text_));
  }

  /// A quoted field may hold line breaks, which become spaces.
  void extend_to_next_quote() {
    for (std::size_t from = text_.size(); text_.find('"', from) == std::string::npos;) {
      from = text_.size();
      if (text_.size() > longest_line / 2 || !file_.append_line(text_ += ' '))
        file_.fail(line_, "a quote is never closed");
    }
  }

  void add_event() {
    for (std::size_t i = 0; i < numbers_.size(); ++i)
      numbers_[i] = categories_[i] != nullptr ? state_in(fields_[header_.places[i]], *categories_[i])
                                              : number_in(fields_[header_.places[i]], wanted_[i]);
    totals_.note(numbers_, fields_, line_);
    table_.add_row(numbers_);
  }

  double state_in(std::string_view field, const observable& category) const {
    const std::optional<double> state = read_state(field, category);
    if (!state) file_.fail(line_, is_no_state(field.empty() ? "an empty field" : excerpt(field), category));
    return *state;
  }

  double number_in(std::string_view field, const std::string& column) {
    if (field.empty()) file_.fail(line_, "column '", column, "' is empty");
    const std::optional<field_number> number = read_number(field);
    if (!number || !std::isfinite(number->value))
      file_.fail(line_, "column '", column, "' holds ", excerpt(field),
                 ", which is not a finite number that a double can hold");
    decimals_.note(*number, field, file_, line_);
    return number->value;
  }

  line_reader file_;
  std::vector<std::string> wanted_;
  event_table table_;
  std::vector<const observable*> categories_; ///< of each of `wanted_`; null for other columns
  char separator_;                            ///< 0 if it is to be found
  decimal_mark decimals_;
  total_row_watch totals_;
  csv_header header_;

  // The row in hand.
  std::size_t line_ = 0; ///< on which it starts
  std::string text_;
  std::vector<std::string_view> fields_;
  std::vector<double> numbers_; ///< for each of `wanted_`
};

} // namespace fusefit::detail
