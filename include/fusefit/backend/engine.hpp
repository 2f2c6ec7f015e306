// The interface between a likelihood and whatever adds up its events.
#pragma once

#include <fusefit/backend/detail/request_data.hpp>
#include <fusefit/backend/row_formula.hpp>
#include <fusefit/math/compensated.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit {

namespace detail {
struct balance_state;
class resident_host;
} // namespace detail

/// The events from `begin` up to, but not including, `end`.
struct event_range {
  std::size_t begin = 0; ///< the first event
  std::size_t end = 0;   ///< one past the last

  /// How many events it holds.
  [[nodiscard]] std::size_t size() const { return end - begin; }

  /// Whether both ends are the same.
  bool operator==(const event_range&) const = default;
};

/// One table's share of a request: a formula to sum over some of its rows. A simultaneous fit has a part for each
/// of its datasets.
struct request_part {
  /// What each row adds to the part's totals.
  row_formula formula;

  /// The rows to sum, numbered from the table's first. There may be none.
  event_range rows;

  /// Column c of row r is `columns[c][r]`. A part's columns stay where and as they are for as long as the
  /// likelihood uses the engine, so a device can keep a copy.
  std::span<const double* const> columns;

  /// The numbers that follow from the parameters, and are the same for every row. Empty in engine::reserve().
  std::span<const double> coefficients;

  /// Summand i of the formula adds to total `first_total + i` of the request.
  std::size_t first_total = 0;
};

/// One pass over the events, at one point in parameter space. It asks for totals() numbers, each a sum over events,
/// so the totals of any split into ranges add up to those of the whole. It is valid during the call that brings it,
/// and any thread may call its functions.
class request {
public:
  /// For the library's use.
  explicit request(const detail::request_data& data) : data_(data) {}

  /// How many events there are. Those of all parts are numbered in one sequence.
  [[nodiscard]] std::size_t events() const;

  /// How many sums it asks for.
  [[nodiscard]] std::size_t totals() const;

  /// Adds the totals of a range to `sums`, one event at a time and in logarithms. Throws usage_error unless the
  /// range lies within events(), and there are totals() sums.
  void evaluate(event_range range, std::span<compensated> sums) const;

  /// How many tables it sums over.
  [[nodiscard]] std::size_t parts() const;

  /// What one part adds to the totals of a range, for an engine that does the arithmetic itself. Throws
  /// usage_error unless `number` is below parts(), and the range lies within events().
  [[nodiscard]] request_part part(std::size_t number, event_range range) const;

  /// For the library's own engines.
  [[nodiscard]] const detail::request_data& data() const { return data_; }

private:
  detail::request_data data_;
};

/// A backend at work for one likelihood. Its functions are never called from two threads at once.
class engine {
public:
  /// An engine learns of its events from the requests that it gets.
  engine() = default;
  engine(const engine&) = delete;            ///< An engine is not copied.
  engine(engine&&) = delete;                 ///< An engine is not moved.
  engine& operator=(const engine&) = delete; ///< An engine is not copied.
  engine& operator=(engine&&) = delete;      ///< An engine is not moved.
  /// Runs when the likelihood goes, or takes other events.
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

  /// For the library's own engines: how one of several parts has shared out the events. Null for any other.
  virtual detail::balance_state* fusefit_balance_state() { return nullptr; }

  /// For the library's own engines: what can run a whole minimisation where the events are. Null if nothing can.
  virtual detail::resident_host* fusefit_resident_host() { return nullptr; }
};

} // namespace fusefit
