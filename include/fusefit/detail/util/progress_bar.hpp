#pragma once

#include <fusefit/detail/util/text.hpp>

#include <cstddef>
#include <ostream>
#include <string>
#include <utility>

namespace fusefit::detail {

class progress_bar {
public:
  /// Without a stream it draws nothing. `things` says what it counts, such as "toys".
  progress_bar(std::ostream* out, std::size_t count, std::string things)
      : out_(out), count_(count), things_(std::move(things)) {}

  /// For things that cannot fail.
  void add() { draw(false); }

  void add(bool has_failed) {
    failed_ += has_failed ? 1U : 0U;
    draw(true);
  }

private:
  void draw(bool with_failures) {
    const std::size_t before = 100 * done_++ / count_;
    const std::size_t percent = 100 * done_ / count_;
    if (out_ != nullptr && (percent != before || done_ == 1))
      *out_ << concat("\r[", pad_right(std::string(percent * 2 / 5, '#'), 40), "] ", done_, '/', count_, ' ',
                      things_, with_failures ? concat(", ", failed_, " failed") : "", percent == 100 ? "\n" : "")
            << std::flush;
  }

  std::ostream* out_;
  std::size_t count_;
  std::string things_;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
};

} // namespace fusefit::detail
