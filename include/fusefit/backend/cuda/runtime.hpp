// The runtime interface of backend/device/, on a CUDA stream. A group is a block, an item is a thread, and local
// memory is shared memory.
#pragma once

#include <fusefit/backend/cuda/card.hpp>
#include <fusefit/backend/cuda/stream.hpp>
#include <fusefit/backend/device/runtime.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail::cuda {

class pinned_memory final : public device::pinned_memory {
public:
  pinned_memory(const stream& queue, std::size_t doubles)
      : start_(queue, "pinning the host's memory", queue.api().allocate_pinned, doubles * sizeof(double),
               queue.api().release_pinned),
        doubles_(doubles) {}

  [[nodiscard]] std::span<double> values() override { return {static_cast<double*>(start_.get()), doubles_}; }

private:
  owned<void*> start_;
  std::size_t doubles_;
};

class memory final : public device::memory {
public:
  memory(const stream& queue, std::size_t bytes) : queue_(queue), bytes_(bytes) {
    const driver& api = queue.api();
    start_ =
        allocation_.emplace(queue, concat("allocating ", bytes, " bytes"), api.allocate, bytes, api.release).get();
  }

  /// A variable of a module, which owns it.
  memory(const stream& queue, handle module, const char* name) : queue_(queue) {
    queue.call("finding a kernel's constants", queue.api().find_variable, &start_, &bytes_, module, name);
  }

  [[nodiscard]] std::size_t bytes() const override { return bytes_; }
  [[nodiscard]] device::argument as_argument() const override { return {&start_, sizeof start_}; }

  void write_bytes(std::size_t first_byte, std::span<const std::byte> bytes) override {
    queue_.call("copying to the card", queue_.api().copy_in, start_ + first_byte, bytes.data(), bytes.size(),
                queue_.get());
  }

  void read(std::span<double> values) const override {
    queue_.call("copying from the card", queue_.api().copy_out, values.data(), start_, values.size_bytes(),
                queue_.get());
  }

  void copy_from(const device::memory& source, std::size_t place, std::size_t count) override {
    queue_.call("copying on the card", queue_.api().copy_within, start_,
                static_cast<const memory&>(source).start_ + place * sizeof(double), count * sizeof(double),
                queue_.get());
  }

private:
  const stream& queue_;
  std::optional<owned<address>> allocation_;
  address start_ = 0;
  std::size_t bytes_ = 0;
};

/// Constant memory belongs to a module, so each kernel loads its own. Otherwise threads would overwrite each
/// other's coefficients.
class kernel final : public device::kernel {
public:
  kernel(const stream& queue, const std::string& source, const char* name)
      : queue_(queue), image_(queue.on().image_of(source)),
        module_(queue, "loading a kernel", queue.api().load_module, static_cast<const void*>(image_->c_str()),
                queue.api().unload_module) {
    queue.call("finding a kernel", queue.api().find_function, &function_, module_.get(), name);
    // Without this a block gets no more than 48 kB.
    queue.call("giving a kernel shared memory", queue.api().set_function_attribute, function_,
               function_attribute::most_dynamic_shared_bytes, static_cast<int>(queue.on().limits().local_bytes));
  }

  [[nodiscard]] std::size_t groups_at_once(std::size_t items_in_group, std::size_t local_bytes) const override {
    int blocks = 0;
    queue_.call("finding a kernel's occupancy", queue_.api().blocks_at_once, &blocks, function_,
                static_cast<int>(items_in_group), local_bytes);
    return static_cast<std::size_t>(std::max(blocks, 1)) * queue_.on().info().compute_units;
  }

  [[nodiscard]] device::buffer constant_memory(std::size_t) override {
    return std::make_unique<memory>(queue_, module_.get(), "constant_memory");
  }

private:
  [[nodiscard]] std::size_t largest_group() const override {
    int threads = 0;
    queue_.call("finding a kernel's limits", queue_.api().function_attribute, &threads,
                function_attribute::most_threads, function_);
    return static_cast<std::size_t>(threads);
  }

  void queue_launch(std::size_t groups, std::size_t items_in_group,
                    std::span<const device::argument> arguments) override {
    address unused = 0;
    std::size_t shared_bytes = 0;
    values_.clear();
    for (const auto [value, bytes] : arguments) {
      values_.push_back(value != nullptr ? const_cast<void*>(value) : &unused);
      if (value == nullptr) shared_bytes = bytes;
    }
    queue_.call("launching a kernel", queue_.api().launch, function_, static_cast<unsigned>(groups), 1U, 1U,
                static_cast<unsigned>(items_in_group), 1U, 1U, static_cast<unsigned>(shared_bytes), queue_.get(),
                values_.data(), nullptr);
  }

  const stream& queue_;
  std::shared_ptr<const std::string> image_; ///< a driver that loads lazily may still read it
  owned<handle> module_;
  handle function_ = nullptr;
  std::vector<void*> values_;
};

class runtime final : public device::runtime {
public:
  /// On that one of the installation's cards, which must have no obstacle.
  runtime(std::size_t index, const std::optional<device::work_limits>& limits)
      : queue_(*installation::get().cards()[index]), limits_(limits.value_or(queue_.on().limits())) {}

  [[nodiscard]] const device_info& info() const override { return queue_.on().info(); }
  [[nodiscard]] const device::work_limits& limits() const override { return limits_; }

  [[nodiscard]] std::unique_ptr<device::pinned_memory> pin(std::size_t doubles) override {
    return std::make_unique<pinned_memory>(queue_, doubles);
  }

  [[nodiscard]] std::unique_ptr<device::kernel> compile(const std::string& source, const char* name) override {
    return std::make_unique<kernel>(queue_, source, name);
  }

  void flush() override {} // a stream starts its work unasked
  void wait() override { queue_.call("running its work", queue_.api().wait_for_stream, queue_.get()); }
  void drain() noexcept override { queue_.drain(); }

private:
  device::buffer make_buffer(std::size_t bytes, void* contents) override {
    auto made = std::make_unique<memory>(queue_, bytes);
    if (contents != nullptr) {
      made->write_bytes(0, {static_cast<const std::byte*>(contents), bytes});
      wait();
    }
    return made;
  }

  stream queue_;
  device::work_limits limits_;
};

} // namespace fusefit::detail::cuda
