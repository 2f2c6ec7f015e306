// A CUDA stream, through which a runtime makes all its calls to the driver.
#pragma once

#include <fusefit/backend/cuda/card.hpp>

#include <concepts>
#include <string_view>

namespace fusefit::detail::cuda {

class stream {
public:
  explicit stream(card& on) : card_(on), context_(on.context()) {
    call("opening a stream", api().create_stream, &handle_, non_blocking_stream);
  }

  stream(const stream&) = delete;
  stream(stream&&) = delete;
  stream& operator=(const stream&) = delete;
  stream& operator=(stream&&) = delete;
  ~stream() { give_back(api().destroy_stream, handle_); }

  [[nodiscard]] card& on() const { return card_; }
  [[nodiscard]] const driver& api() const { return card_.api(); }
  [[nodiscard]] handle get() const { return handle_; }

  /// Throws backend_error if the call fails.
  template <class... Arguments, std::invocable<Arguments...> Function>
  void call(std::string_view doing, Function function, Arguments... arguments) const {
    card_.check(attempt(function, arguments...), doing);
  }

  void drain() const noexcept { attempt(api().wait_for_stream, handle_); }

  /// Frees something once the queued work, which may use it, is done. A destructor can do nothing about a failure.
  template <std::regular Resource>
  void give_back(status (*release)(Resource), Resource resource) const noexcept {
    drain();
    attempt(release, resource);
  }

private:
  /// A call goes to the context that is current on its thread, so the card's is made current, and afterwards the
  /// user's own again.
  template <class... Arguments, std::invocable<Arguments...> Function>
  status attempt(Function function, Arguments... arguments) const noexcept {
    if (const status pushed = api().push_context(context_); pushed != 0) return pushed;
    const status outcome = function(arguments...);
    handle ours = nullptr;
    const status popped = api().pop_context(&ours);
    return outcome != 0 ? outcome : popped;
  }

  card& card_;
  handle context_;
  handle handle_ = nullptr;
};

/// An allocation or a module, which is given back when this goes.
template <std::regular Resource>
class owned {
public:
  /// Calls `acquire(&resource, argument)`.
  template <std::regular Argument>
  owned(const stream& queue, std::string_view doing, status (*acquire)(Resource*, Argument), Argument argument,
        status (*release)(Resource))
      : queue_(queue), release_(release) {
    queue.call(doing, acquire, &resource_, argument);
  }

  owned(const owned&) = delete;
  owned(owned&&) = delete;
  owned& operator=(const owned&) = delete;
  owned& operator=(owned&&) = delete;
  ~owned() { queue_.give_back(release_, resource_); }

  [[nodiscard]] Resource get() const { return resource_; }

private:
  const stream& queue_;
  status (*release_)(Resource);
  Resource resource_{};
};

} // namespace fusefit::detail::cuda
