// An in-order command queue, and its buffers. Every failure becomes a backend_error.
#pragma once

#include <fusefit/backend/opencl/device.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace fusefit::detail::opencl {

struct buffer {
  cl::Buffer memory{};
  std::size_t bytes = 0;
  std::shared_ptr<void> account{}; ///< takes the bytes off the device's count when the last copy goes
};

template <class T>
concept kernel_argument = std::same_as<T, buffer> || std::same_as<T, cl::LocalSpaceArg> || std::is_arithmetic_v<T>;

class queue {
public:
  queue(device& on, const device_limits& limits) : device_(&on), limits_(limits) {
    cl_int status = CL_SUCCESS;
    commands_ = cl::CommandQueue{on.context(), on.handle(), cl_command_queue_properties{0}, &status};
    on.check(status, "opening a queue");
  }

  [[nodiscard]] device& target() const { return *device_; }
  [[nodiscard]] const device_limits& limits() const { return limits_; }

  /// Never empty, which OpenCL forbids.
  [[nodiscard]] buffer allocate(std::size_t bytes, void* contents = nullptr) const {
    buffer made{.bytes = std::max<std::size_t>(bytes, 16)};
    std::atomic<std::size_t>& in_use = device_->bytes_in_use();
    const std::size_t before = in_use.fetch_add(made.bytes);
    made.account = {nullptr, [&in_use, size = made.bytes](void*) { in_use -= size; }};
    if (before + made.bytes > limits_.memory_bytes)
      throw backend_error(concat(device_->info().describe(), ": out of memory: ", made.bytes,
                                 " more bytes are needed, with ", before, " of ", limits_.memory_bytes,
                                 " in use; use the cpu backend, or give this device a smaller share"));
    cl_int status = CL_SUCCESS;
    made.memory =
        cl::Buffer{device_->context(), CL_MEM_READ_WRITE | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0U),
                   made.bytes, contents, &status};
    device_->check(status, concat("allocating ", made.bytes, " bytes"));
    return made;
  }

  template <number T>
  [[nodiscard]] buffer upload(std::vector<T> values) const {
    values.resize(std::max(values.size(), 16 / sizeof(T)));
    return allocate(values.size() * sizeof(T), values.data());
  }

  /// Places count doubles. Neither this nor read() waits: the host's memory must last until wait().
  void write(const buffer& to, std::size_t place, std::span<const double> values) const {
    device_->check(commands_.enqueueWriteBuffer(to.memory, CL_FALSE, place * sizeof(double), values.size_bytes(),
                                                values.data()),
                   "copying to the device");
  }

  void read(const buffer& from, std::span<double> values) const {
    device_->check(commands_.enqueueReadBuffer(from.memory, CL_FALSE, 0, values.size_bytes(), values.data()),
                   "copying from the device");
  }

  template <kernel_argument... Arguments>
  void launch(cl::Kernel& k, std::size_t groups, std::size_t group_size, const Arguments&... arguments) const {
    cl_uint index = 0;
    const auto set = [&]<kernel_argument T>(const T& argument) {
      if constexpr (std::same_as<T, buffer>)
        return k.setArg(index++, argument.memory);
      else
        return k.setArg(index++, argument);
    };
    (device_->check(set(arguments), "setting a kernel's argument"), ...);
    device_->check(commands_.enqueueNDRangeKernel(k, cl::NullRange, {groups * group_size}, {group_size}),
                   "launching a kernel");
  }

  void flush() const { device_->check(commands_.flush(), "starting its work"); }
  void wait() const { device_->check(commands_.finish(), "running its work"); }
  /// Waits, and ignores failure: for use before the host's memory goes away.
  void drain() const noexcept { clFinish(commands_()); }

private:
  device* device_;
  device_limits limits_;
  cl::CommandQueue commands_;
};

/// Keeps the host's memory from going away under a copy that is still queued.
class drain_on_exit {
public:
  explicit drain_on_exit(const queue& commands) : commands_(&commands) {}
  drain_on_exit(const drain_on_exit&) = delete;
  drain_on_exit(drain_on_exit&&) = delete;
  drain_on_exit& operator=(const drain_on_exit&) = delete;
  drain_on_exit& operator=(drain_on_exit&&) = delete;
  ~drain_on_exit() { commands_->drain(); }

private:
  const queue* commands_;
};

} // namespace fusefit::detail::opencl
