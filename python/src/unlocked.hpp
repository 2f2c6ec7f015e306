// Work that runs without the GIL, and takes it back now and then to show progress and to look for Ctrl-C.
#pragma once

#include "library.hpp"

#include <nanobind/nanobind.h>

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <ostream>
#include <streambuf>
#include <string>

namespace fusefit::python {

/// Keeps what any thread writes, until the one that Python knows passes it on.
class progress_text : std::streambuf {
public:
  /// `write` is a Python function that takes the text.
  std::ostream* stream_to(nanobind::handle write);
  /// Needs the GIL.
  void pass_on();

private:
  std::streamsize xsputn(const char* text, std::streamsize size) override;

  nanobind::handle write_;
  std::optional<std::ostream> stream_;
  std::mutex mutex_;
  std::string waiting_;
};

/// Gives up the GIL while it lives. A likelihood's lock is only ever awaited under one of these, so the two locks
/// cannot block each other.
class unlocked {
public:
  explicit unlocked(progress_text* progress = nullptr);
  unlocked(const unlocked&) = delete;
  unlocked(unlocked&&) = delete;
  unlocked& operator=(const unlocked&) = delete;
  unlocked& operator=(unlocked&&) = delete;
  ~unlocked();

  /// Takes the GIL back for a moment, on a thread that has one of these.
  static void call_python(const std::function<void()>& work);

private:
  static void look_up();

  progress_text* progress_;
  std::chrono::steady_clock::time_point last_look_ = std::chrono::steady_clock::now();
  unlocked* outer_;
  check_function outer_check_;
  PyThreadState* thread_;
};

} // namespace fusefit::python
