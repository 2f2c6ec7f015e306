// The engine of any device. Events stay on the device; a call sends the coefficients and reads back the totals.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/backend/detail/resident_descent.hpp>
#include <fusefit/backend/device/pass_runner.hpp>
#include <fusefit/backend/device/resident.hpp>
#include <fusefit/backend/device/runtime.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::device {

class device_engine final : public engine, private resident_host {
public:
  explicit device_engine(std::unique_ptr<runtime> queue) : queue_(std::move(queue)) {}

  [[nodiscard]] std::string describe() const override {
    const std::size_t width = queue_->limits().width;
    return concat(queue_->info().describe(), ", double", width > 1 ? to_text(width) : "");
  }

  [[nodiscard]] bool asynchronous() const override { return true; }

  void start(const request& work, event_range range) override {
    if (std::exchange(started_, true)) queue_->wait(); // an exception cut the last call short
    const sample_pass& last = work.data().plan->samples.back();
    const std::span coefficients =
        work.data().coefficients.first(last.first_coefficient + last.loop->formula->coefficients());
    const std::size_t numbers = first_total + 2 * work.totals();
    make_room(numbers, coefficients.size());
    const std::span<double> sent = pinned_->values().subspan(numbers);
    std::ranges::copy(coefficients, sent.begin());
    passes_.queue_pass(
        work.data(), range,
        [&](std::size_t first, std::size_t count, memory& target) { target.write(0, sent.subspan(first, count)); },
        numbers_, first_total);
    numbers_->read(pinned_->values().first(numbers));
    queue_->flush();
  }

  void add(const request& work, event_range range, std::span<compensated> sums) override {
    if (!started_) start(work, range);
    started_ = false;
    queue_->wait();
    const std::span<const double> received = pinned_->values().subspan(first_total);
    for_each_sample(work.data(), range, [&](std::size_t s, event_range) {
      const sample_pass& part = work.data().plan->samples[s];
      for (std::size_t t = part.first_total; t < part.first_total + part.loop->totals(); ++t)
        sums[t] += compensated{received[2 * t], received[2 * t + 1]};
    });
  }

  resident_host* fusefit_resident_host() override { return this; }

private:
  /// Number 0 is the flag that stops the kernels, which stays 0.
  static constexpr std::size_t first_total = 1;

  void make_room(std::size_t numbers, std::size_t coefficients) {
    if (!numbers_ || numbers_->bytes() < numbers * sizeof(double))
      numbers_ = queue_->upload(std::vector<double>(numbers));
    grow(*queue_, pinned_, numbers + coefficients);
  }

  std::unique_ptr<resident_descent> begin_descent(const resident_problem& problem) override {
    if (!kit_) kit_.emplace(*queue_, resident_source(queue_->limits().scalar_group, problem.steering));
    return std::make_unique<resident_minimiser>(*queue_, passes_, *kit_, problem);
  }

  std::unique_ptr<runtime> queue_;
  pass_runner passes_{*queue_};
  std::optional<resident_kit> kit_;
  buffer numbers_;
  std::unique_ptr<pinned_memory> pinned_; ///< the numbers, and then the coefficients
  bool started_ = false;
};

} // namespace fusefit::detail::device
