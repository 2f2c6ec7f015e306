// Streams a text file as lines of UTF-8, whatever its line ends, with or without a byte-order mark, or in UTF-16.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <utility>

namespace fusefit::detail {

inline constexpr std::size_t longest_line = std::size_t{1} << 20U;

class line_reader {
public:
  line_reader(std::istream& in, std::string name) : in_(&in), name_(std::move(name)) {
    read_bytes();
    const auto skip = [&](std::string_view mark) {
      return text_.starts_with(mark) && (text_.erase(0, mark.size()), true);
    };
    const std::string_view head = std::string_view{text_}.substr(0, 200);
    if (head.starts_with("\x1f\x8b") || head.starts_with("PK\x03\x04"))
      fail(1, "this is a compressed file or a spreadsheet, not text: unpack it, or save it as CSV");
    if (skip("\xFF\xFE"))
      encoding_ = encoding::little_endian;
    else if (skip("\xFE\xFF"))
      encoding_ = encoding::big_endian;
    else if (!skip("\xEF\xBB\xBF") && 3 * std::count(head.begin(), head.end(), '\0') > std::ssize(head))
      encoding_ = head.find('\0') % 2 == 1 ? encoding::little_endian : encoding::big_endian;
    decode();
  }

  /// The number of the last line read, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  template <printable... Parts>
  [[noreturn]] void fail(std::size_t line, const Parts&... why) const {
    throw data_error(concat(name_, ", line ", line, ": ", why...));
  }

  /// Appends the next line to `into`, without its end. False at the end of the file.
  bool append_line(std::string& into) {
    if (!more()) return false;
    if (std::exchange(after_return_, false) && text_[at_] == '\n') {
      ++at_;
      if (!more()) return false;
    }
    ++line_;
    while (more()) {
      const std::size_t start = at_;
      while (at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r') ++at_;
      into.append(text_, start, at_ - start);
      if (into.size() > longest_line) fail(line_, "the line is longer than the limit of ", longest_line, " bytes");
      if (at_ == text_.size()) continue;
      after_return_ = text_[at_++] == '\r';
      break;
    }
    return true;
  }

private:
  enum class encoding : std::uint8_t { bytes, little_endian, big_endian };

  void read_bytes() {
    text_.resize(std::size_t{1} << 16U);
    in_->read(text_.data(), static_cast<std::streamsize>(text_.size()));
    if (in_->bad()) fail(line_ + 1, "the file cannot be read");
    text_.resize(static_cast<std::size_t>(in_->gcount()));
    at_ = 0;
  }

  bool more() {
    if (at_ < text_.size()) return true;
    read_bytes();
    decode();
    return !text_.empty();
  }

  void decode() {
    if (encoding_ == encoding::bytes) return;
    const std::string units = std::exchange(text_, {});
    if (units.size() % 2 != 0) fail(line_ + 1, "the file looks like UTF-16, but ends in the middle of a character");
    const std::size_t low = encoding_ == encoding::little_endian ? 0 : 1;
    const auto byte = [&](std::size_t i) { return std::uint32_t{static_cast<unsigned char>(units[i])}; };
    for (std::size_t i = 0; i < units.size(); i += 2) {
      const std::uint32_t unit = byte(i + low) | (byte(i + 1 - low) << 8U);
      if (unit >= 0xD800 && unit < 0xDC00)
        high_surrogate_ = unit - 0xD800;
      else if (unit >= 0xDC00 && unit < 0xE000)
        encode(0x10000 + (high_surrogate_ << 10U) + (unit - 0xDC00));
      else
        encode(unit);
    }
  }

  void encode(std::uint32_t code) {
    if (code < 0x80) {
      text_ += static_cast<char>(code);
      return;
    }
    const unsigned trailing = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
    text_ += static_cast<char>((0xFF80U >> trailing) | (code >> (6 * trailing)));
    for (unsigned i = trailing; i-- > 0;) text_ += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
  }

  std::istream* in_;
  std::string name_;
  std::string text_;
  std::size_t at_ = 0;
  std::size_t line_ = 0;
  std::uint32_t high_surrogate_ = 0;
  encoding encoding_ = encoding::bytes;
  bool after_return_ = false;
};

} // namespace fusefit::detail
