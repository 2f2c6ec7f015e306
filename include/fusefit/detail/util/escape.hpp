// Users' text, made safe to write into each kind of file.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace fusefit::detail {

/// The length of the well-formed UTF-8 character that starts `text`, or 0.
inline std::size_t utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) {
    return i < text.size() ? unsigned{static_cast<unsigned char>(text[i])} : 0U;
  };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2 + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  unsigned code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
    code = (code << 6U) | (byte(i) & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool forbidden = (code >= 0xD800 && code < 0xE000) || code == 0xFFFE || code == 0xFFFF || code > 0x10FFFF;
  return overlong || forbidden ? 0 : length;
}

/// `text` with each ASCII character as `spell` gives it. A byte that is not UTF-8 is read as Latin-1.
template <std::invocable<char> Spell>
std::string respell(std::string_view text, Spell spell) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const unsigned byte = static_cast<unsigned char>(text.front());
    if (length == 0)
      result += {static_cast<char>(0xC0U | (byte >> 6U)), static_cast<char>(0x80U | (byte & 0x3FU))};
    else
      result += length == 1 ? spell(text.front()) : std::string{text.substr(0, length)};
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

inline std::string json_text(std::string_view text) {
  return '"' +
         respell(text,
                 [](char c) {
                   if (c < ' ') return concat("\\u00", c < 16 ? "0" : "", to_text(int{c}, 16));
                   return concat(c == '"' || c == '\\' ? "\\" : "", c);
                 }) +
         '"';
}

inline std::string json_number(double value) { return std::isfinite(value) ? to_text(value) : "null"; }

/// XML has no way to write most control characters, so they show as their Unicode pictures.
inline std::string xml_text(std::string_view text) {
  return respell(text, [](char c) {
    if (c < ' ') return concat("&#", 0x2400 + c, ';');
    return std::string_view{"<>&\"'"}.find(c) == std::string_view::npos ? std::string{c}
                                                                        : concat("&#", int{c}, ';');
  });
}

/// An apostrophe goes before what a spreadsheet would run as a formula.
inline std::string csv_text(std::string_view text) {
  const bool formula = !text.empty() && std::string_view{"=+-@\t\r"}.find(text.front()) != std::string_view::npos;
  const std::string body =
      (formula ? "'" : "") + respell(text, [](char c) { return std::string(c == '"' ? 2 : 1, c); });
  return formula || body.find_first_of(",;\"\n\r\t#") != std::string::npos ? '"' + body + '"' : body;
}

inline void write_file(const std::filesystem::path& file, std::string_view text) {
  std::ofstream out{file, std::ios::binary};
  out << text;
  out.close();
  if (!out) throw data_error(file.string() + ": the file cannot be written");
}

} // namespace fusefit::detail
