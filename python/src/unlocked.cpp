#include "unlocked.hpp"

#include "convert.hpp"

#include <utility>

namespace fusefit::python {
namespace {

thread_local unlocked* innermost = nullptr;

void take_gil(PyThreadState* thread) {
  unless_closing([&] { PyEval_RestoreThread(thread); });
}

} // namespace

std::ostream* progress_text::stream_to(nb::handle write) {
  write_ = write;
  return &stream_.emplace(static_cast<std::streambuf*>(this));
}

void progress_text::pass_on() {
  std::string text;
  {
    const std::scoped_lock lock{mutex_};
    text.swap(waiting_);
  }
  if (!text.empty()) unless_closing([&] { write_(text_of(text)); });
}

std::streamsize progress_text::xsputn(const char* text, std::streamsize size) {
  const std::scoped_lock lock{mutex_};
  waiting_.append(text, text + size);
  return size;
}

unlocked::unlocked(progress_text* progress)
    : progress_(progress), outer_(std::exchange(innermost, this)),
      outer_check_(exchange_interruption_check(look_up)), thread_(PyEval_SaveThread()) {}

unlocked::~unlocked() {
  take_gil(thread_);
  exchange_interruption_check(outer_check_);
  innermost = outer_;
}

void unlocked::call_python(const std::function<void()>& work) {
  PyThreadState* const thread = innermost->thread_;
  const auto give_back = [check = exchange_interruption_check(nullptr)] {
    PyEval_SaveThread();
    exchange_interruption_check(check);
  };
  take_gil(thread);
  try {
    unless_closing(work);
  } catch (...) {
    give_back();
    throw;
  }
  give_back();
}

void unlocked::look_up() {
  constexpr std::chrono::milliseconds interval{100};
  unlocked& work = *innermost;
  const auto now = std::chrono::steady_clock::now();
  if (now - work.last_look_ < interval) return;
  work.last_look_ = now;
  call_python([&] {
    if (work.progress_ != nullptr) work.progress_->pass_on();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

} // namespace fusefit::python
