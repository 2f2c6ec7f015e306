// The interface between a likelihood and whatever adds up its events.
#pragma once

#include <fusefit/backend/pass.hpp>
#include <fusefit/math/compensated.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit {

/// The events from `begin` up to, but not including, `end`.
struct event_range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
  bool operator==(const event_range&) const = default;
};

class request;

namespace detail {

/// A request's contents. Samples and their passes run in step.
struct request_data {
  const workload* samples = nullptr;
  const std::shared_ptr<const pass>* plan = nullptr;
  std::span<const double> coefficients;

  [[nodiscard]] const sample_pass& pass_of(std::size_t s) const { return (*plan)->samples[s]; }

  [[nodiscard]] std::span<const double> coefficients_of(std::size_t s) const {
    return coefficients.subspan(pass_of(s).first_coefficient, pass_of(s).loop->formula->coefficients());
  }

  /// Calls `visit(s, events)` for each sample that has events in the range, numbered within the sample.
  template <std::invocable<std::size_t, event_range> Visit>
  void for_each_sample(event_range range, Visit visit) const {
    for (std::size_t s = 0; s < samples->size(); ++s) {
      const sample& here = (*samples)[s];
      const std::size_t begin = std::max(range.begin, here.first_event);
      const std::size_t end = std::min(range.end, here.first_event + here.data.size());
      if (begin < end) visit(s, event_range{begin - here.first_event, end - here.first_event});
    }
  }
};

const request_data& contents(const request& r);

} // namespace detail

/// One pass over the events, at one point in parameter space. It asks for totals() numbers, each a sum over events,
/// so the totals of any split into ranges add up to those of the whole. It is valid during the call that brings it.
class request {
public:
  explicit request(const detail::request_data& data) : data_(data) {}

  [[nodiscard]] std::size_t events() const {
    return data_.samples->back().first_event + data_.samples->back().data.size();
  }
  [[nodiscard]] std::size_t totals() const { return (*data_.plan)->totals; }

  /// Adds the totals of a range to `sums`, one event at a time and in logarithms. Any thread may call it.
  void evaluate(event_range range, std::span<compensated> sums) const {
    if (range.begin > range.end || range.end > events() || sums.size() != totals())
      throw usage_error(
          detail::concat("request::evaluate takes a range within ", events(), " events, and ", totals(), " sums"));
    data_.for_each_sample(range, [&](std::size_t s, event_range own) {
      evaluate_sample(s, own, sums.subspan(data_.pass_of(s).first_total));
    });
  }

private:
  friend const detail::request_data& detail::contents(const request& r);

  void evaluate_sample(std::size_t s, event_range range, std::span<compensated> sums) const {
    const detail::event_loop& loop = *data_.pass_of(s).loop;
    const detail::tape& formulas = loop.scalar;
    thread_local std::vector<double> values;
    values = formulas.initial();
    formulas.set_inputs(values, data_.coefficients_of(s));
    const auto output = [&](std::size_t i) { return values[formulas.outputs()[i]]; };
    const std::size_t scores = (formulas.outputs().size() - loop.sums) / 2;
    for (std::size_t event = range.begin; event < range.end; ++event) {
      formulas.set_event(values, (*data_.samples)[s].columns, event);
      formulas.run(values);
      std::size_t total = 0;
      for (; total < loop.sums; ++total) sums[total] += output(total);
      for (std::size_t i = 0; i < scores; ++i)
        for (std::size_t j = 0; j <= i; ++j)
          sums[total++] += output(loop.sums + i) * output(loop.sums + scores + j);
    }
  }

  detail::request_data data_;
};

inline const detail::request_data& detail::contents(const request& r) { return r.data_; }

/// A backend at work for one likelihood. Its functions are never called from two threads at once.
class engine {
public:
  engine() = default;
  engine(const engine&) = delete;
  engine(engine&&) = delete;
  engine& operator=(const engine&) = delete;
  engine& operator=(engine&&) = delete;
  virtual ~engine() = default;

  /// Adds the totals of the range to `sums`. The same request and range must give the same bits.
  virtual void add(const request& work, event_range range, std::span<compensated> sums) = 0;

  /// What really runs, in a few words.
  [[nodiscard]] virtual std::string describe() const = 0;

  /// Comes before add(), with the same arguments. A device queues its work here, and waits for it in add().
  virtual void start(const request& /*work*/, event_range /*range*/) {}

  /// Whether start() sets the work going. Engines for which it does not have their add() called first.
  [[nodiscard]] virtual bool asynchronous() const { return false; }

  /// Announces a kind of request, so that memory for it can be set aside. Its coefficients are not set yet.
  virtual void reserve(const request& /*work*/) {}
};

} // namespace fusefit
