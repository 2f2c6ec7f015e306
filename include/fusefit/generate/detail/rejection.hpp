// Draws from a formula by rejection: it proposes points under an envelope, and keeps those that lie under the
// formula.
#pragma once

#include <fusefit/generate/detail/envelope.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The events being drawn, and one thread's means of drawing them.
struct draw_context {
  random_stream random;
  std::vector<double*> columns{}; ///< one for each observable of the whole model
  bool may_sort = false;          ///< the order of the events does not matter

  /// A study draws many small samples, so this memory is kept.
  static machine& runner() {
    thread_local machine own;
    return own;
  }
};

template <class T>
concept proposer = std::same_as<T, envelope> || std::same_as<T, staircase>;

/// Immutable, so threads can share it.
class rejection {
public:
  /// The formula is in the node's observables and conditions. `all` are the observables of the whole model.
  rejection(const model_node& node, const expression& formula, const parameter_point& point,
            const std::vector<observable>& all)
      : name_(node.name), axes_(windows_of(node.over)), function_({formula}, point, evaluation::fast) {
    for (const observable& x : node.over) {
      own_.push_back(index_of_name(all, x.name()));
      places_.push_back(index_of_name(function_.observables(), x.name()));
    }
    for (const observable& x : function_.observables()) inputs_.push_back(index_of_name(all, x.name()));
  }

  /// For a formula that is a density. One that is not conditional then needs only this envelope.
  void prepare_envelope() {
    for (const std::size_t column : inputs_)
      if (!contains(own_, column)) return;
    envelope_ = envelope_for({}, {}, 1.02);
  }

  /// Fills the node's observables in the given rows.
  void fill(draw_context& context, std::span<std::size_t> rows) const {
    if (!envelope_) return fill_conditionally(context, rows);
    const staircase& floors = envelope_->floors();
    if (!context.may_sort || context.columns.size() > 1 || floors.mass() == 0)
      return fill_under(*envelope_, context, rows);
    const std::size_t count = context.random.binomial(rows.size(), floors.mass());
    floors.fill(context.random, context.columns.front(), rows.first(count));
    fill_under(floors, context, rows.subspan(count));
  }

  /// For a formula that is the chance of keeping an event: the rows that are to be drawn again.
  std::span<std::size_t> thinned_out(draw_context& context, std::span<std::size_t> rows) const {
    return rejected<envelope>(context, rows, nullptr);
  }

private:
  static constexpr std::size_t batch = 1024;

  template <proposer Cover>
  void fill_under(const Cover& cover, draw_context& context, std::span<std::size_t> rows) const {
    while (!rows.empty()) rows = rejected(context, rows, &cover);
  }

  /// Moves to the front, and returns, the rows at which the formula is not above a random height: that of a new
  /// proposal under `cover`, or without one a number from 0 to 1.
  template <proposer Cover>
  std::span<std::size_t> rejected(draw_context& context, std::span<std::size_t> rows, const Cover* cover) const {
    std::vector<double*> own;
    for (const std::size_t column : own_) own.push_back(context.columns[column]);
    const std::size_t most = std::min(batch, rows.size());
    std::vector<double> memory((inputs_.size() + 2) * most);
    double* const thresholds = memory.data();
    double* const values = thresholds + most;
    std::vector<const double*> gathered;
    for (std::size_t c = 0; c < inputs_.size(); ++c) gathered.push_back(values + (c + 1) * most);

    std::size_t failures = 0;
    for (std::size_t first = 0; first < rows.size(); first += most) {
      const std::span part = rows.subspan(first, std::min(most, rows.size() - first));
      random_stream random = context.random; // a copy can stay in registers
      for (std::size_t i = 0; i < part.size(); ++i)
        thresholds[i] = cover != nullptr ? cover->propose(random, own, part[i]) : random.uniform();
      context.random = random;
      for (std::size_t c = 0; c < inputs_.size(); ++c)
        for (std::size_t i = 0; i < part.size(); ++i)
          values[(c + 1) * most + i] = context.columns[inputs_[c]][part[i]];
      function_(draw_context::runner(), gathered, part.size(), std::array{values});
      for (std::size_t i = 0; i < part.size(); ++i) {
        if (values[i] > thresholds[i]) continue;
        if (std::isnan(values[i]))
          throw model_error(
              concat("cannot generate from ", name_, ": its density is not a number for some events"));
        std::swap(rows[failures++], part[i]); // the next factor of a product needs them all again
      }
    }
    return rows.first(failures);
  }

  /// An envelope that holds for the conditions of all these rows.
  [[nodiscard]] envelope envelope_for(const box& conditions, std::span<const std::size_t> rows, double goal) const {
    enclosure bounds = function_.bounds();
    const box sides = conditions.empty() ? box(inputs_.size()) : conditions;
    bool can_be_split = false;
    for (const interval side : sides) can_be_split |= rows.size() > 1 && side.width() > 0;
    envelope cover{bounds, sides, axes_, places_, goal, can_be_split ? 256 : 8192 * axes_.size()};
    if (!cover.usable() && !can_be_split)
      throw model_error(
          concat("cannot generate from ", name_, ": its density has no finite bound, or is not a number"));
    return cover;
  }

  /// Rows with like conditions share an envelope. A group whose envelope is too loose is halved.
  void fill_conditionally(draw_context& context, std::span<std::size_t> rows) const {
    box conditions(inputs_.size());
    std::size_t widest = 0;
    const auto spread = [&](std::size_t c) {
      return conditions[c].width() / (function_.observables()[c].max() - function_.observables()[c].min());
    };
    for (std::size_t c = 0; c < inputs_.size(); ++c) {
      if (contains(own_, inputs_[c])) continue;
      const double* const values = context.columns[inputs_[c]];
      conditions[c] = {infinity, -infinity};
      for (const std::size_t row : rows)
        conditions[c] = {min(conditions[c].lo, values[row]), max(conditions[c].hi, values[row])};
      if (spread(c) > spread(widest)) widest = c;
    }
    const envelope cover = envelope_for(conditions, rows, 2);
    // Another envelope costs about as much as ten thousand proposals.
    if (spread(widest) == 0 ||
        (cover.usable() && (cover.integral() - 2) * static_cast<double>(rows.size()) < 10'000))
      return fill_under(cover, context, rows);
    const double* const values = context.columns[inputs_[widest]];
    std::sort(rows.begin(), rows.end(),
              [&](std::size_t a, std::size_t b) { return values[a] != values[b] ? values[a] < values[b] : a < b; });
    fill_conditionally(context, rows.first(rows.size() / 2));
    fill_conditionally(context, rows.subspan(rows.size() / 2));
  }

  std::string name_;
  std::vector<windows> axes_;
  event_function function_;
  std::vector<std::size_t> own_;    ///< the columns that it fills
  std::vector<std::size_t> inputs_; ///< the columns that the function reads
  std::vector<std::size_t> places_; ///< where each own column is among those
  std::optional<envelope> envelope_;
};

} // namespace fusefit::detail
