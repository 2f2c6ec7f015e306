// Parses a formula by recursive descent. From the loosest to the tightest, its operators are
//
//     ?:    ||    &&    == != === !==    < <= > >=    + -    * /    + - ! in front    ^ **
//
// Only brackets, signs, powers and choices nest, and those have a limit. A long sum is a loop.
#pragma once

#include <fusefit/error.hpp>
#include <fusefit/shapes/detail/formula_words.hpp>
#include <fusefit/shapes/formula.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t longest_formula = std::size_t{1} << 20U;
inline constexpr std::size_t deepest_formula = 200;

inline bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

class formula_parser {
public:
  /// Both must outlive it.
  formula_parser(const formula_context& context, std::string_view text) : context_(&context), text_(text) {}

  expression whole() {
    if (text_.size() > longest_formula) fail(0, "it is longer than the limit of ", longest_formula, " bytes");
    const operand all = choice();
    if (!rest().empty()) expected("an operator");
    return all.value;
  }

private:
  /// The type that an operand would have in C++.
  enum class type : std::uint8_t { truth, integer, floating };

  struct operand {
    expression value;
    type is = type::floating;

    [[nodiscard]] condition holds() const {
      return is == type::truth ? condition{truth_value{value}} : !equal(value, 0.0);
    }
  };

  struct infix {
    std::string_view sign;
    int binding;
  };

  /// Each comes before those that it starts with.
  static constexpr std::array<infix, 14> infixes{{{"||", 1},
                                                  {"&&", 2},
                                                  {"===", 3},
                                                  {"!==", 3},
                                                  {"==", 3},
                                                  {"!=", 3},
                                                  {"<=", 4},
                                                  {">=", 4},
                                                  {"<", 4},
                                                  {">", 4},
                                                  {"+", 5},
                                                  {"-", 5},
                                                  {"*", 6},
                                                  {"/", 6}}};

  template <printable... Parts>
  [[noreturn]] void fail(std::size_t place, const Parts&... why) const {
    throw model_error(concat("formula ", excerpt(text_), ", character ", place + 1, ": ", why...));
  }

  [[noreturn]] void expected(std::string_view what) {
    const std::string_view found = rest().substr(0, 20);
    fail(at_, "expected ", what, ", but found ", found.empty() ? "the end" : excerpt(found));
  }

  /// From the next character that is no blank.
  std::string_view rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_.substr(at_);
  }

  bool take(std::string_view sign) {
    if (!rest().starts_with(sign)) return false;
    at_ += sign.size();
    return true;
  }

  void demand(std::string_view sign) {
    if (!take(sign)) expected(excerpt(sign));
  }

  operand nested(operand (formula_parser::*part)()) {
    if (++depth_ > deepest_formula) fail(at_, "it nests deeper than the limit of ", deepest_formula);
    operand inner = (this->*part)();
    --depth_;
    return inner;
  }

  static operand truth(const condition& test) { return {test.indicator(), type::truth}; }

  operand choice() {
    operand test = chain(1);
    if (!take("?")) return test;
    const operand yes = nested(&formula_parser::choice);
    demand(":");
    const operand no = nested(&formula_parser::choice);
    const type is = std::max(yes.is, no.is);
    if (test.is == type::truth && constant_value(yes.value) == 1 && constant_value(no.value) == 0)
      return {test.value, is};
    return {record(op::select, {test.value, yes.value, no.value}), is};
  }

  /// Operands that are joined by operators which bind at least so tightly.
  operand chain(int loosest) {
    for (operand left = signed_power();;) {
      const auto* const next = std::ranges::find_if(infixes, [&](infix i) { return rest().starts_with(i.sign); });
      if (next == infixes.end() || next->binding < loosest) return left;
      const std::size_t place = at_;
      at_ += next->sign.size();
      const operand right = chain(next->binding + 1);
      if (next->sign == "/") check_quotient(place, left, right);
      left = joined(left, next->sign, right);
    }
  }

  static operand joined(const operand& left, std::string_view sign, const operand& right) {
    const expression& a = left.value;
    const expression& b = right.value;
    const type is = std::max({left.is, right.is, type::integer});
    if (sign == "+") return {a + b, is};
    if (sign == "-") return {a - b, is};
    if (sign == "*") return {a * b, is};
    if (sign == "/") return {a / b, is};
    if (sign == "<") return truth(a < b);
    if (sign == "<=") return truth(a <= b);
    if (sign == ">") return truth(a > b);
    if (sign == ">=") return truth(a >= b);
    if (sign == "&&") return truth(left.holds() && right.holds());
    if (sign == "||") return truth(left.holds() || right.holds());
    return truth(sign.front() == '=' ? equal(a, b) : !equal(a, b));
  }

  void check_quotient(std::size_t place, const operand& a, const operand& b) const {
    if (!context_->is_from_root || a.is == type::floating || b.is == type::floating) return;
    if (const std::optional<double> q = constant_value(a.value / b.value); !q || *q != std::round(*q))
      fail(place, "ROOT drops the remainder of this division of whole numbers, and HS3 keeps it: write 1.0/2 for "
                  "a half, or 0 for what RooFit has made of 1/2");
  }

  operand signed_power() {
    if (take("!")) return truth(!nested(&formula_parser::signed_power).holds());
    if (take("+")) return nested(&formula_parser::signed_power);
    if (take("-")) {
      const operand inner = nested(&formula_parser::signed_power);
      return {-inner.value, std::max(inner.is, type::integer)};
    }
    operand base = primary();
    if (!take("^") && !take("**")) return base;
    return {pow(base.value, nested(&formula_parser::signed_power).value)};
  }

  operand primary() {
    if (take("(")) {
      operand inner = nested(&formula_parser::choice);
      demand(")");
      return inner;
    }
    if (take("@")) return {by_place()};
    if (take("x[")) {
      operand found{by_place()};
      demand("]");
      return found;
    }
    const char first = rest().empty() ? ' ' : rest().front();
    if (is_ascii_digit(first) || first == '.') return literal();
    if (!starts_name(first)) expected("a number, a name or '('");
    return named_thing();
  }

  /// Any character beyond ASCII counts as a letter.
  static bool starts_name(char c) { return is_ascii_letter(c) || c == '_' || static_cast<unsigned char>(c) > 127; }

  template <number T>
  T read(std::string_view what) {
    T value{};
    const std::string_view digits = rest();
    const auto [stop, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (fault != std::errc{}) expected(what);
    at_ += static_cast<std::size_t>(stop - digits.data());
    return value;
  }

  operand literal() {
    const std::size_t start = at_;
    const auto value = read<double>("a number that a double can hold");
    return {value,
            std::ranges::all_of(text_.substr(start, at_ - start), is_ascii_digit) ? type::integer : type::floating};
  }

  expression by_place() {
    const std::size_t start = at_;
    const auto place = read<std::size_t>("the place of a name, from 0");
    if (place >= context_->by_place.size())
      fail(start, "there is no name in place ", place, ", since ", context_->by_place.size(), " were given");
    return context_->by_place[place];
  }

  operand named_thing() {
    const std::size_t start = at_;
    while (at_ < text_.size() && (starts_name(text_[at_]) || is_ascii_digit(text_[at_])))
      at_ += text_.substr(at_ + 1).starts_with("::") ? 3U : 1U;
    const std::string_view name = text_.substr(start, at_ - start);
    if (take("(")) return {call(start, name)};
    if (const std::optional<expression> known = context_->look_up(name)) return {*known};
    if (const std::optional<double> constant = find_formula_constant(name)) return {*constant};
    fail(start, "nothing is named ", excerpt(name));
  }

  expression call(std::size_t start, std::string_view name) {
    const formula_function* const function = find_formula_function(name);
    if (function == nullptr) fail(start, "there is no function ", excerpt(name));
    std::vector<expression> arguments;
    if (!take(")")) {
      do arguments.push_back(nested(&formula_parser::choice).value);
      while (take(","));
      demand(")");
    }
    if (arguments.size() < function->least || arguments.size() > function->most)
      fail(start, excerpt(name), " takes ", function->least,
           function->most > function->least ? concat(" to ", function->most) : "",
           function->most == 1 ? " argument, not " : " arguments, not ", arguments.size());
    return function->call(arguments);
  }

  const formula_context* context_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
};

} // namespace fusefit::detail
