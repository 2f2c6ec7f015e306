#pragma once

#include <concepts>
#include <cstddef>
#include <list>
#include <mutex>
#include <string>
#include <utility>

namespace fusefit::detail::device {

/// The latest programs that were compiled, by their texts. Threads that ask for the same text compile it once.
template <std::copy_constructible Program>
class program_cache {
public:
  template <std::invocable Compile>
  Program get(const std::string& source, Compile compile) {
    constexpr std::size_t most_programs = 128;
    const std::scoped_lock lock{mutex_};
    for (const auto& [text, built] : programs_)
      if (text == source) return built;
    programs_.emplace_back(source, compile());
    ++builds_;
    if (programs_.size() > most_programs) programs_.pop_front();
    return programs_.back().second;
  }

  /// Programs compiled so far.
  [[nodiscard]] std::size_t builds() const {
    const std::scoped_lock lock{mutex_};
    return builds_;
  }

private:
  mutable std::mutex mutex_;
  std::list<std::pair<std::string, Program>> programs_;
  std::size_t builds_ = 0;
};

} // namespace fusefit::detail::device
