// The engine of any device. Events stay on the device; a call sends the coefficients and reads back the totals.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/backend/detail/resident_descent.hpp>
#include <fusefit/backend/device/pass_runner.hpp>
#include <fusefit/backend/device/resident.hpp>
#include <fusefit/backend/device/runtime.hpp>

#include <cstddef>
#include <memory>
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
    const request_data& data = work.data();
    // Number 0 is the flag that stops the kernels.
    sent_.assign(1, 0.0);
    const sample_pass& last = data.plan->samples.back();
    const std::span coefficients =
        data.coefficients.first(last.first_coefficient + last.loop->formula->coefficients());
    sent_.insert(sent_.end(), coefficients.begin(), coefficients.end());
    received_.resize(2 * work.totals());
    grow(*queue_, numbers_, sent_.size() * sizeof(double));
    grow(*queue_, totals_, received_.size() * sizeof(double));
    numbers_->write(0, sent_);
    passes_.queue_pass(data, range, numbers_, 1, totals_, 0);
    totals_->read(received_);
    queue_->flush();
  }

  void add(const request& work, event_range range, std::span<compensated> sums) override {
    if (!started_) start(work, range);
    started_ = false;
    queue_->wait();
    for_each_sample(work.data(), range, [&](std::size_t s, event_range) {
      const sample_pass& part = work.data().plan->samples[s];
      for (std::size_t t = part.first_total; t < part.first_total + part.loop->totals(); ++t)
        sums[t] += compensated{received_[2 * t], received_[2 * t + 1]};
    });
  }

  resident_host* fusefit_resident_host() override { return this; }

private:
  std::unique_ptr<resident_descent> begin_descent(const resident_problem& problem) override {
    return std::make_unique<resident_minimiser>(*queue_, passes_, problem);
  }

  std::unique_ptr<runtime> queue_;
  pass_runner passes_{*queue_};
  buffer numbers_;
  buffer totals_;
  std::vector<double> sent_;
  std::vector<double> received_;
  bool started_ = false;
  drain_on_exit drain_{*queue_};
};

} // namespace fusefit::detail::device
