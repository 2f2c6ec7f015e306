// The interface between a likelihood and whatever adds up its events.
#pragma once

#include <fusefit/math/compensated.hpp>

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

namespace detail {
struct pass;
struct request_data;
struct sample;
} // namespace detail

/// One pass over the events, at one point in parameter space. It asks for totals() numbers, each a sum over events,
/// so the totals of any split into ranges add up to those of the whole. It is valid during the call that brings it.
class request {
public:
  [[nodiscard]] std::size_t events() const;
  [[nodiscard]] std::size_t totals() const;

  /// Adds the totals of a range to `sums`, one event at a time and in logarithms. Any thread may call it.
  void evaluate(event_range range, std::span<compensated> sums) const;

private:
  friend detail::request_data;

  request(const std::vector<detail::sample>* samples, const std::shared_ptr<const detail::pass>* plan,
          std::span<const double> coefficients)
      : samples_(samples), plan_(plan), coefficients_(coefficients) {}

  const std::vector<detail::sample>* samples_;
  const std::shared_ptr<const detail::pass>* plan_;
  std::span<const double> coefficients_;
};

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
