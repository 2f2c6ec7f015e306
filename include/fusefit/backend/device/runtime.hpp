// All that the device code needs of a driver: memory, copies, compiling, launching and waiting.
//
// A kernel is launched as groups of work items. The items of a group can wait for each other, and share a small,
// fast local memory. Every failure is a backend_error.
#pragma once

#include <fusefit/backend/device_info.hpp>
#include <fusefit/detail/util/polymorphic.hpp>
#include <fusefit/detail/util/text.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail::device {

/// How work is cut to fit a device.
struct work_limits {
  std::size_t width = 1;         ///< events that a work item takes at a time
  std::size_t value_group = 256; ///< items in a group of a pass for the value; each such size is a power of two
  std::size_t derivative_group = 128; ///< of a pass with derivatives
  std::size_t scalar_group = 128;     ///< of kernels without events
  std::size_t warp = 32;              ///< items that run in step: a smaller group leaves lanes idle
  std::size_t groups = 1;             ///< enough to fill the device
  std::size_t constant_bytes = 0;     ///< of one kernel
  std::size_t local_bytes = 0;        ///< of one group
  std::size_t buffer_bytes = 0;       ///< of one allocation
  std::size_t memory_bytes = 0;       ///< of all allocations

  /// Instructions of one launch, for each compute unit. A display's watchdog ends a launch after two seconds or
  /// more. A slow GPU, with two doubles a cycle at 1 GHz, takes a quarter of a second for these.
  std::size_t launch_work = std::size_t{1} << 29U;
};

/// The bytes that a kernel's parameter is set to. Without a value, it asks for that much local memory, which
/// one parameter of a kernel may do.
struct argument {
  const void* value = nullptr;
  std::size_t bytes = 0;
};

inline argument local_memory(std::size_t bytes) { return {nullptr, bytes}; }

/// Memory of the host that the device can reach by itself, so that copies to it and from it do not make the host
/// wait. Its destructor waits for the queue.
class pinned_memory : public polymorphic {
public:
  [[nodiscard]] virtual std::span<double> values() = 0;
};

/// One allocation on the device. Copies are queued: the host's memory must last until runtime::wait(). It may go
/// while queued work still uses it.
class memory : public polymorphic {
public:
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  [[nodiscard]] virtual argument as_argument() const = 0;

  virtual void write_bytes(std::size_t first_byte, std::span<const std::byte> bytes) = 0;
  /// `place` counts doubles.
  void write(std::size_t place, std::span<const double> values) {
    write_bytes(place * sizeof(double), std::as_bytes(values));
  }

  /// From the start.
  virtual void read(std::span<double> values) const = 0;
  /// Copies some doubles from another allocation of the same runtime to the start of this one.
  virtual void copy_from(const memory& source, std::size_t place, std::size_t count) = 0;
};

using buffer = std::unique_ptr<memory>;

/// A number must have the size of the kernel's parameter: 32 bits for `int` and `uint`, and 64 for `ulong`.
template <class T>
concept kernel_argument = std::same_as<T, buffer> || std::same_as<T, argument> || number<T>;

/// One function of a compiled program.
class kernel : public polymorphic {
public:
  /// The largest power of two, up to `wanted`, that it can have as the size of a group.
  [[nodiscard]] std::size_t group_size(std::size_t wanted) const {
    return std::bit_floor(std::min(wanted, largest_group()));
  }

  /// How many groups of this size the device can run at once, or more if the driver does not say.
  [[nodiscard]] virtual std::size_t groups_at_once(std::size_t items_in_group, std::size_t local_bytes) const = 0;

  /// The memory that its text calls CONSTANTS(argument), to be passed as that argument. The kernel must outlive it.
  [[nodiscard]] virtual buffer constant_memory(std::size_t bytes) = 0;

  template <kernel_argument... Arguments>
  void launch(std::size_t groups, std::size_t items_in_group, const Arguments&... arguments) {
    queue_launch(groups, items_in_group, std::array{argument_of(arguments)...});
  }

private:
  [[nodiscard]] virtual std::size_t largest_group() const = 0;
  virtual void queue_launch(std::size_t groups, std::size_t items_in_group,
                            std::span<const argument> arguments) = 0;

  static argument argument_of(const argument& given) { return given; }
  static argument argument_of(const buffer& allocation) { return allocation->as_argument(); }
  template <number T>
  static argument argument_of(const T& value) {
    return {&value, sizeof value};
  }
};

/// One queue of work for one device. It runs the copies and launches of its buffers and kernels in order, and must
/// outlive them. It belongs to one thread at a time.
class runtime : public polymorphic {
public:
  /// No buffer is smaller, since drivers refuse empty ones.
  static constexpr std::size_t least_bytes = 16;

  [[nodiscard]] virtual const device_info& info() const = 0;
  [[nodiscard]] virtual const work_limits& limits() const = 0;

  [[nodiscard]] buffer allocate(std::size_t bytes) { return make_buffer(std::max(bytes, least_bytes), nullptr); }

  /// A new buffer with these values, which are copied at once.
  template <number T>
  [[nodiscard]] buffer upload(std::vector<T> values) {
    values.resize(std::max(values.size(), least_bytes / sizeof(T)));
    return make_buffer(values.size() * sizeof(T), values.data());
  }

  [[nodiscard]] virtual std::unique_ptr<pinned_memory> pin(std::size_t doubles) = 0;

  /// The kernel of this name in a text such as source_writer gives. A device remembers the texts that it compiled.
  [[nodiscard]] virtual std::unique_ptr<kernel> compile(const std::string& source, const char* name) = 0;

  /// Sets the queued work going.
  virtual void flush() = 0;
  /// Returns once the queued work is done.
  virtual void wait() = 0;
  /// Waits, and ignores failure: for use before the host's memory goes away.
  virtual void drain() noexcept = 0;

private:
  virtual buffer make_buffer(std::size_t bytes, void* contents) = 0;
};

/// Replaces a buffer that is missing or too small. Its contents are then lost.
inline void grow(runtime& queue, buffer& memory, std::size_t bytes) {
  if (!memory || memory->bytes() < bytes) memory = queue.allocate(bytes);
}

inline void grow(runtime& queue, std::unique_ptr<pinned_memory>& memory, std::size_t doubles) {
  if (!memory || memory->values().size() < doubles) memory = queue.pin(doubles);
}

} // namespace fusefit::detail::device
