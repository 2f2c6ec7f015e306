#pragma once

#include <fusefit/detail/util/text.hpp>

#include <cstddef>
#include <ostream>
#include <string>
#include <utility>

namespace fusefit::detail {

class progress_bar {
public:
  /// Without a stream it draws nothing. The label follows the word "toys".
  progress_bar(std::ostream* out, std::size_t toys, std::string label = {})
      : out_(out), toys_(toys), label_(std::move(label)) {}

  void add(bool has_failed) {
    failed_ += has_failed ? 1U : 0U;
    const std::size_t before = 100 * done_++ / toys_;
    const std::size_t percent = 100 * done_ / toys_;
    if (out_ != nullptr && (percent != before || done_ == 1))
      *out_ << concat("\r[", pad_right(std::string(percent * 2 / 5, '#'), 40), "] ", done_, '/', toys_, " toys",
                      label_, ", ", failed_, " failed", percent == 100 ? "\n" : "")
            << std::flush;
  }

private:
  std::ostream* out_;
  std::size_t toys_;
  std::string label_;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
};

} // namespace fusefit::detail
