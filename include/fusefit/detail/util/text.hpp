// Numbers as text and back, whatever the program's locale.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace fusefit::detail {

template <class T>
concept number = std::is_arithmetic_v<T> && !std::same_as<T, bool> && !std::same_as<T, char>;

template <class T>
concept printable = number<T> || std::convertible_to<T, std::string_view> || std::same_as<T, char>;

/// `value` as std::to_chars writes it; without `format`, the shortest text that reads back exactly.
template <number T, class... Format>
[[gnu::noinline]] std::string to_text(T value, Format... format) {
  std::array<char, 400> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format...).ptr};
}

inline std::string significant(double value, int digits) {
  return to_text(value, std::chars_format::general, digits);
}
inline std::string decimals(double value, int places) { return to_text(value, std::chars_format::fixed, places); }

/// One argument of concat. Its work is done in one function, whatever the arguments, which saves compiling.
class text_piece {
public:
  template <printable T>
  explicit text_piece(const T& part) : part_(static_cast<const void*>(&part)), append_(append<T>) {}
  explicit text_piece(const char* part) : part_(part), append_(append_literal) {}

  [[gnu::noinline]] static std::string join(std::initializer_list<text_piece> pieces) {
    std::string text;
    for (const text_piece& piece : pieces) piece.append_(text, piece.part_);
    return text;
  }

private:
  template <printable T>
  static void append(std::string& text, const void* part) {
    if constexpr (number<T>)
      text += to_text(*static_cast<const T*>(part));
    else
      text += *static_cast<const T*>(part);
  }

  static void append_literal(std::string& text, const void* part) { text += static_cast<const char*>(part); }

  const void* part_;
  void (*append_)(std::string&, const void*);
};

template <printable... Parts>
std::string concat(const Parts&... parts) {
  return text_piece::join({text_piece(parts)...});
}

template <std::ranges::input_range Range, std::invocable<std::ranges::range_reference_t<const Range>> Name>
std::string join(const Range& items, std::string_view separator, Name name) {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) {
    text += concat(gap, name(item));
    gap = separator;
  }
  return text;
}

template <std::ranges::input_range Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return item; });
}

/// 'a', 'b', 'c' for things that have a name().
template <std::ranges::input_range Range>
std::string quoted_names(const Range& items) {
  return join(items, ", ", [](const auto& item) { return concat('\'', item.name(), '\''); });
}

/// The number that all of `text` spells, if it does.
template <number T>
std::optional<T> parse(std::string_view text) {
  T value{};
  const auto [stop, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (fault != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

inline std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

inline std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0, end = 0; end != std::string_view::npos; begin = end + 1) {
    end = text.find(separator, begin);
    parts.push_back(text.substr(begin, end - begin));
  }
  return parts;
}

inline std::string lower_case(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

inline std::string pad_right(std::string text, std::size_t width) {
  text.resize(std::max(width, text.size()), ' ');
  return text;
}

inline std::string pad_left(const std::string& text, std::size_t width) {
  return std::string(width - std::min(width, text.size()), ' ') + text;
}

/// A piece of a file that is safe to quote in a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 160;
  std::string shown{text.substr(0, longest)};
  for (char& c : shown)
    if (c != '\t' && static_cast<unsigned char>(c) < ' ') c = '?';
  return concat('\'', shown, text.size() > longest ? "...'" : "'");
}

} // namespace fusefit::detail
