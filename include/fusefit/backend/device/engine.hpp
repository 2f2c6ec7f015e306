// The OpenCL backend. Events stay on the device; a call sends the coefficients and reads back the totals.
#pragma once

#include <fusefit/backend/detail/request_data.hpp>
#include <fusefit/backend/device/sweep.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail::opencl {

class device_engine final : public engine {
public:
  explicit device_engine(std::size_t index) : device_engine(index, all_devices()[index]->limits()) {}
  device_engine(std::size_t index, const device_limits& limits) : commands_(*all_devices()[index], limits) {}

  [[nodiscard]] std::string describe() const override {
    const std::size_t width = commands_.limits().width;
    return concat(commands_.target().info().describe(), ", double", width > 1 ? to_text(width) : "");
  }

  [[nodiscard]] bool asynchronous() const override { return true; }

  void start(const request& work, event_range range) override {
    if (std::exchange(started_, true)) commands_.wait(); // an exception cut the last call short
    const auto data = request_data::of(work);
    // Number 0 is the flag that stops the kernels.
    sent_.assign(1, 0.0);
    const sample_pass& last = (*data.plan)->samples.back();
    const std::span coefficients =
        data.coefficients.first(last.first_coefficient + last.loop->formula->coefficients());
    sent_.insert(sent_.end(), coefficients.begin(), coefficients.end());
    received_.resize(2 * work.totals());
    grow(numbers_, sent_.size() * sizeof(double));
    grow(totals_, received_.size() * sizeof(double));
    commands_.write(numbers_, 0, sent_);
    queue_pass(data, range, numbers_, 1, totals_, 0);
    commands_.read(totals_, received_);
    commands_.flush();
  }

  void add(const request& work, event_range range, std::span<compensated> sums) override {
    if (!started_) start(work, range);
    started_ = false;
    commands_.wait();
    const auto data = request_data::of(work);
    data.for_each_sample(range, [&](std::size_t s, event_range) {
      const sample_pass& part = data.pass_of(s);
      for (std::size_t t = part.first_total; t < part.first_total + part.loop->totals(); ++t)
        sums[t] += compensated{received_[2 * t], received_[2 * t + 1]};
    });
  }

  [[nodiscard]] const queue& commands() const { return commands_; }

  /// Queues a pass that takes its coefficients from one buffer and leaves each total, as two doubles, in another.
  void queue_pass(const request_data& data, event_range range, const buffer& numbers, std::size_t first_coefficient,
                  const buffer& totals, std::size_t first_total) {
    make_resident(data, range);
    if (join_() == nullptr) {
      join_ = commands_.target().kernel(source_writer{1}.text() + std::string{files::join}, "join");
      join_size_ = commands_.target().group_size(join_, commands_.limits().scalar_group);
    }
    data.for_each_sample(range, [&](std::size_t s, event_range own) {
      const sample_pass& part = data.pass_of(s);
      sweep& kernel = sweep_for(part.loop);
      grow(partials_, kernel.partial_bytes());
      cl_int continues = 0;
      for (const slice& events : slices_[s]) {
        const std::size_t begin = std::max(own.begin, events.first);
        const std::size_t end = std::min(own.end, events.first + events.events);
        if (begin >= end) continue;
        const std::size_t groups = kernel.launch(commands_, numbers, first_coefficient + part.first_coefficient,
                                                 events, begin - events.first, end - events.first, partials_);
        commands_.launch(join_, part.loop->totals(), join_size_, partials_, static_cast<cl_uint>(groups), totals,
                         cl_ulong{first_total + 2 * part.first_total}, std::exchange(continues, 1),
                         cl::Local(join_size_ * sizeof(cl_double2)));
      }
    });
  }

private:
  void grow(buffer& memory, std::size_t bytes) {
    if (memory.bytes < bytes) memory = commands_.allocate(bytes);
  }

  sweep& sweep_for(const std::shared_ptr<const event_loop>& loop) {
    for (sweep& known : sweeps_)
      if (known.runs(loop)) return known;
    sweeps_.remove_if([](const sweep& old) { return old.expired(); });
    return sweeps_.emplace_back(commands_, loop);
  }

  /// Copies the range's events to the device, unless just those are there. The bits of a result depend on how
  /// they are sliced, so a wider copy will not do.
  void make_resident(const request_data& data, event_range range) {
    if (resident_ == range) return;
    resident_.reset();
    slices_.assign(data.samples->size(), {});
    try {
      data.for_each_sample(
          range, [&](std::size_t s, event_range own) { copy_sample((*data.samples)[s], own, slices_[s]); });
      commands_.wait();
    } catch (const backend_error&) {
      commands_.drain();
      slices_.clear();
      throw;
    }
    resident_ = range;
  }

  void copy_sample(const sample& events, event_range range, std::vector<slice>& slices) const {
    constexpr std::size_t alignment = 32;
    static constexpr std::array<double, 8> padding{};
    const std::size_t columns = std::max<std::size_t>(events.columns.size(), 1);
    const std::size_t capacity =
        (std::max<std::size_t>(commands_.limits().buffer_bytes / sizeof(double) / columns / alignment, 3) - 2) *
        alignment;
    for (std::size_t first = range.begin; first < range.end; first += capacity) {
      const std::size_t count = std::min(capacity, range.end - first);
      const std::size_t stride = (count / alignment + 2) * alignment;
      const slice& part = slices.emplace_back(
          slice{commands_.allocate(events.columns.size() * stride * sizeof(double)), first, count, stride});
      for (std::size_t c = 0; c < events.columns.size(); ++c) {
        commands_.write(part.columns, c * stride, {events.columns[c] + first, count});
        commands_.write(part.columns, c * stride + count, padding);
      }
    }
  }

  queue commands_;
  std::optional<event_range> resident_;
  std::vector<std::vector<slice>> slices_; ///< of each sample
  std::list<sweep> sweeps_;
  cl::Kernel join_;
  std::size_t join_size_ = 1;
  buffer numbers_;
  buffer partials_;
  buffer totals_;
  std::vector<double> sent_;
  std::vector<double> received_;
  bool started_ = false;
  drain_on_exit drain_{commands_};
};

} // namespace fusefit::detail::opencl
