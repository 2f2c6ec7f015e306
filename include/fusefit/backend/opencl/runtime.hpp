// The runtime interface of backend/device/, on an in-order OpenCL command queue.
#pragma once

#include <fusefit/backend/device/runtime.hpp>
#include <fusefit/backend/opencl/device.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace fusefit::detail::opencl {

/// Counts some bytes as in use on a device, for as long as it lives.
class reservation {
public:
  reservation(physical_device& on, std::size_t bytes, std::size_t limit) : device_(&on), bytes_(bytes) {
    const std::size_t before = on.bytes_in_use().fetch_add(bytes);
    if (before + bytes <= limit) return;
    on.bytes_in_use() -= bytes;
    throw backend_error(concat(on.info().describe(), ": out of memory: ", bytes, " more bytes are needed, with ",
                               before, " of ", limit,
                               " in use; use the cpu backend, or give this device a smaller share"));
  }

  reservation(const reservation&) = delete;
  reservation(reservation&&) = delete;
  reservation& operator=(const reservation&) = delete;
  reservation& operator=(reservation&&) = delete;
  ~reservation() { device_->bytes_in_use() -= bytes_; }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

private:
  physical_device* device_;
  std::size_t bytes_;
};

/// What a runtime shares with its buffers and kernels.
struct command_queue {
  physical_device* on = nullptr;
  device::work_limits limits{};
  cl::CommandQueue commands{};
};

/// OpenCL has no word for pinning. Drivers pin a buffer that they allocate on the host, and it can then be mapped.
class pinned_memory final : public device::pinned_memory {
public:
  pinned_memory(const command_queue& queue, std::size_t doubles) : queue_(&queue) {
    const std::size_t bytes = doubles * sizeof(double);
    cl_int status = CL_SUCCESS;
    buffer_ = cl::Buffer{queue.on->context(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status};
    queue.on->check(status, "pinning the host's memory");
    void* const start = queue.commands.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                                        nullptr, nullptr, &status);
    queue.on->check(status, "pinning the host's memory");
    values_ = {static_cast<double*>(start), doubles};
  }

  pinned_memory(const pinned_memory&) = delete;
  pinned_memory(pinned_memory&&) = delete;
  pinned_memory& operator=(const pinned_memory&) = delete;
  pinned_memory& operator=(pinned_memory&&) = delete;

  ~pinned_memory() override {
    clEnqueueUnmapMemObject(queue_->commands(), buffer_(), values_.data(), 0, nullptr, nullptr);
    clFinish(queue_->commands());
  }

  [[nodiscard]] std::span<double> values() override { return values_; }

private:
  const command_queue* queue_;
  cl::Buffer buffer_;
  std::span<double> values_;
};

class memory final : public device::memory {
public:
  memory(const command_queue& queue, std::size_t bytes, void* contents)
      : queue_(&queue), reserved_(*queue.on, bytes, queue.limits.memory_bytes) {
    cl_int status = CL_SUCCESS;
    buffer_ = cl::Buffer{queue.on->context(), CL_MEM_READ_WRITE | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0U),
                         bytes, contents, &status};
    queue.on->check(status, concat("allocating ", bytes, " bytes"));
  }

  [[nodiscard]] std::size_t bytes() const override { return reserved_.bytes(); }
  [[nodiscard]] device::argument as_argument() const override {
    return {static_cast<const void*>(&buffer_()), sizeof(cl_mem)};
  }

  void write_bytes(std::size_t first_byte, std::span<const std::byte> bytes) override {
    queue_->on->check(
        queue_->commands.enqueueWriteBuffer(buffer_, CL_FALSE, first_byte, bytes.size(), bytes.data()),
        "copying to the device");
  }

  void read(std::span<double> values) const override {
    queue_->on->check(queue_->commands.enqueueReadBuffer(buffer_, CL_FALSE, 0, values.size_bytes(), values.data()),
                      "copying from the device");
  }

  void copy_from(const device::memory& source, std::size_t place, std::size_t count) override {
    queue_->on->check(queue_->commands.enqueueCopyBuffer(static_cast<const memory&>(source).buffer_, buffer_,
                                                         place * sizeof(double), 0, count * sizeof(double)),
                      "copying on the device");
  }

private:
  const command_queue* queue_;
  reservation reserved_;
  cl::Buffer buffer_;
};

class kernel final : public device::kernel {
public:
  kernel(const command_queue& queue, const std::string& source, const char* name) : queue_(&queue) {
    cl_int status = CL_SUCCESS;
    kernel_ = cl::Kernel{queue.on->program(source), name, &status};
    queue.on->check(status, "making a kernel");
  }

  [[nodiscard]] std::size_t groups_at_once(std::size_t, std::size_t) const override {
    return queue_->limits.groups;
  }

  [[nodiscard]] device::buffer constant_memory(std::size_t bytes) override {
    return std::make_unique<memory>(*queue_, bytes, nullptr);
  }

private:
  [[nodiscard]] std::size_t largest_group() const override {
    const cl::Device& handle = queue_->on->handle();
    return std::min(kernel_.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(handle),
                    std::size_t{handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().front()});
  }

  void queue_launch(std::size_t groups, std::size_t items_in_group,
                    std::span<const device::argument> arguments) override {
    for (cl_uint index = 0; const auto [value, bytes] : arguments)
      queue_->on->check(clSetKernelArg(kernel_(), index++, bytes, value), "setting a kernel's argument");
    queue_->on->check(
        queue_->commands.enqueueNDRangeKernel(kernel_, cl::NullRange, {groups * items_in_group}, {items_in_group}),
        "launching a kernel");
  }

  const command_queue* queue_;
  cl::Kernel kernel_;
};

class runtime final : public device::runtime {
public:
  /// On that one of all_devices().
  runtime(std::size_t index, const std::optional<device::work_limits>& limits)
      : queue_{all_devices()[index].get(), limits.value_or(all_devices()[index]->limits())} {
    cl_int status = CL_SUCCESS;
    queue_.commands =
        cl::CommandQueue{queue_.on->context(), queue_.on->handle(), cl_command_queue_properties{0}, &status};
    queue_.on->check(status, "opening a queue");
  }

  [[nodiscard]] const device_info& info() const override { return queue_.on->info(); }
  [[nodiscard]] const device::work_limits& limits() const override { return queue_.limits; }

  [[nodiscard]] std::unique_ptr<device::pinned_memory> pin(std::size_t doubles) override {
    return std::make_unique<pinned_memory>(queue_, doubles);
  }

  [[nodiscard]] std::unique_ptr<device::kernel> compile(const std::string& source, const char* name) override {
    return std::make_unique<kernel>(queue_, source, name);
  }

  void flush() override { queue_.on->check(queue_.commands.flush(), "starting its work"); }
  void wait() override { queue_.on->check(queue_.commands.finish(), "running its work"); }
  void drain() noexcept override { clFinish(queue_.commands()); }

private:
  device::buffer make_buffer(std::size_t bytes, void* contents) override {
    return std::make_unique<memory>(queue_, bytes, contents);
  }

  command_queue queue_;
};

} // namespace fusefit::detail::opencl
