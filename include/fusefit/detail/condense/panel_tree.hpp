// A column's events as a tree of panels, each of which has weights for its nodes.
//
// The tree is grown as it is asked for: a leaf that has many events can be *opened* into a grid of its own. What
// any panel holds follows from the events alone, whatever was opened before. All the memory is set aside at the
// start, and each leaf inherits a share of what is spare in proportion to its events.
#pragma once

#include <fusefit/detail/condense/moments.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

namespace fusefit::detail::condense {

using panel_id = std::uint32_t;

struct panel {
  interval span{};
  event_number first = 0; ///< where its events are, once they have been sorted
  event_number count = 0;
  panel_id parent = 0;
  panel_id first_part = 0; ///< its halves that have events; or once a leaf is opened, the top of its grid
  panel_id parts = 0;
  panel_id spare = 0; ///< the panels that a leaf may still be opened into
  bool is_leaf = false;
  bool is_sorted = false;
};

class panel_tree {
public:
  static constexpr std::size_t most_events = std::numeric_limits<event_number>::max();
  /// It has all the events. Its parts are the top of the first grid, and it has no weights.
  static constexpr panel_id root = 0;

  /// For events within `range`, in at most about `bytes`. It reads next to none of them before grow().
  panel_tree(const event_list& events, interval range, std::size_t bytes, std::size_t threads)
      : events_(events), powers_(events.weights != nullptr ? 2 : 1), most_leaves_(std::min<std::size_t>(events.size / 300, 2050)),
        first_grid_(grid_for(range)), moments_(events.size, most_leaves_, threads) {
    const std::size_t fixed = (events.size + most_leaves_) * sizeof(event_number) + moment_pass::bytes(events.size, most_leaves_);
    const std::size_t room = std::max((bytes - fixed) / (sizeof(panel) + powers_ * sizeof(node_values)), panels_of(most_leaves_) + 1);
    panels_.reserve(room);
    weights_.reserve(room * powers_);
    order_.reserve(events.size);
    cursors_.reserve(most_leaves_);
    add_panel({.span = range, .count = static_cast<event_number>(events.size), .spare = static_cast<panel_id>(room - 1)});
  }

  /// Takes the moments of the first grid, unless it has. False if the range allows of none.
  bool grow() {
    if (first_grid_ && panels_.size() == 1) plant(root, events_, *first_grid_);
    return first_grid_.has_value();
  }

  [[nodiscard]] const panel& operator[](panel_id id) const { return panels_[id]; }

  /// Those for the events' weights to the power of 1 or 2.
  [[nodiscard]] const node_values& weights(panel_id id, std::size_t power) const {
    return weights_[id * powers_ + std::min(power, powers_) - 1];
  }

  /// Whether a panel has parts, after opening it if it is a leaf that is worth it.
  bool split(panel_id id) {
    if (panels_[id].parts == 0 && leaves_within(panels_[id]) >= least_leaves) open(id);
    return panels_[id].parts != 0;
  }

  /// Those of a panel that cannot be split. Nothing else changes their order.
  event_list events_of(panel_id id) {
    sort(id);
    return {events_.values, events_.weights, panels_[id].count, &order_[panels_[id].first]};
  }

private:
  static constexpr std::size_t least_leaves = 6;

  /// The most that a grid of so many leaves has.
  static std::size_t panels_of(std::size_t leaves) { return 2 * leaves + static_cast<std::size_t>(std::bit_width(leaves)); }

  [[nodiscard]] std::size_t leaves_within(const panel& leaf) const {
    return std::min<std::size_t>({leaf.spare / 3, leaf.count / 64, most_leaves_});
  }

  /// A geometric one where most events crowd at the low end, as in a spectrum over several decades.
  [[nodiscard]] std::optional<grid> grid_for(interval range) const {
    constexpr std::size_t looks = 64;
    std::size_t low = 0;
    for (std::size_t i = 0; i < looks; ++i) low += events_.value(i * (events_.size / looks)) < range.hi / 32 ? 1 : 0;
    const std::optional<grid> geometric = 2 * low > looks ? grid::geometric(range, most_leaves_) : std::nullopt;
    return geometric ? geometric : grid::even(range, most_leaves_);
  }

  void add_panel(const panel& made) {
    panels_.push_back(made);
    weights_.resize(weights_.size() + powers_);
  }

  void add_part(panel_id whole, panel part) {
    if (panels_[whole].parts++ == 0) panels_[whole].first_part = static_cast<panel_id>(panels_.size());
    part.parent = whole;
    add_panel(part);
  }

  void open(panel_id id) {
    const event_list own = events_of(id);
    interval hull{infinity, -infinity};
    for (std::size_t i = 0; i < own.size; ++i) hull = {min(hull.lo, own.value(i)), max(hull.hi, own.value(i))};
    if (const std::optional<grid> finer = grid::even(hull, leaves_within(panels_[id]))) {
      plant(id, own, *finer);
    } else if (hull.width() == 0) { // all the nodes move onto the one value, and keep their weights
      add_part(id, {.span = hull, .first = panels_[id].first, .count = panels_[id].count, .is_leaf = true, .is_sorted = true});
      std::copy_n(&weights_[id * powers_], powers_, weights_.end() - static_cast<std::ptrdiff_t>(powers_));
    }
    panels_[id].spare = 0;
  }

  /// Gives a panel a grid's octaves as its parts, then those their halves, and so on down to the leaves.
  void plant(panel_id top, const event_list& own, const grid& on) {
    const auto first_new = static_cast<panel_id>(panels_.size());
    const leaf_moments& found = moments_(own, on, 1);
    divide(top, on, found.counts, 0, on.leaves(), on.per_octave());
    const std::size_t spare = panels_[top].spare - (panels_.size() - first_new);
    for (panel& made : std::span{panels_}.subspan(first_new))
      if (made.is_leaf) made.spare = static_cast<panel_id>(spare * made.count / own.size);
    weigh(first_new, on, found, 1);
    if (powers_ == 2) weigh(first_new, on, moments_(own, on, 2), 2);
  }

  /// Adds a part for each run of `width` leaves that has events, and divides those in turn.
  // NOLINTNEXTLINE(misc-no-recursion): the width halves each time
  void divide(panel_id whole, const grid& on, std::span<const event_number> counts, std::size_t begin, std::size_t end, std::size_t width) {
    event_number first = panels_[whole].first;
    for (std::size_t leaf = begin; leaf < std::min(end, counts.size()); leaf += width) {
      const std::span own = counts.subspan(leaf, std::min(width, counts.size() - leaf));
      const event_number count = std::reduce(own.begin(), own.end());
      if (count != 0) add_part(whole, {.span = {on.edge(leaf), on.edge(leaf + width)}, .first = first, .count = count, .is_leaf = width == 1});
      first += count;
    }
    for (panel_id i = 0; i < panels_[whole].parts && width > 1; ++i) {
      const panel_id part = panels_[whole].first_part + i;
      const std::size_t leaf = on.leaf_of(panels_[part].span.lo);
      divide(part, on, counts, leaf, leaf + width, width / 2);
    }
  }

  /// Works out the weights of the newest panels. Parts come after their whole, so it goes backwards.
  void weigh(panel_id first_new, const grid& on, const leaf_moments& found, std::size_t power) {
    for (std::size_t id = panels_.size(); id-- > first_new;) {
      const panel& part = panels_[id];
      node_values& own = weights_[id * powers_ + power - 1];
      if (part.is_leaf) own = weights_of_moments(found.sums[on.leaf_of(part.span.lo)]);
      if (part.parent >= first_new)
        add_half(weights_[part.parent * powers_ + power - 1], part.span.lo == panels_[part.parent].span.lo ? 0 : 1, own);
    }
  }

  /// Brings a panel's events together in `order_`: those of the first grid all at once, and others by halves.
  void sort(panel_id id) { // NOLINT(misc-no-recursion): as deep as the tree, which the digits of a double limit
    if (order_.empty()) sort_first_grid();
    if (panels_[id].is_sorted) return;
    const panel& whole = panels_[panels_[id].parent];
    sort(panels_[id].parent);
    const std::span parts = std::span{panels_}.subspan(whole.first_part, whole.parts);
    const std::span own = std::span{order_}.subspan(whole.first, whole.count);
    if (parts.size() == 2) std::ranges::partition(own, [&](event_number i) { return events_.values[i] < parts[1].span.lo; });
    for (panel& part : parts) part.is_sorted = true;
  }

  /// Nothing can have been opened yet.
  void sort_first_grid() {
    order_.resize(events_.size);
    cursors_.resize(first_grid_->leaves());
    for (panel& made : panels_) {
      made.is_sorted = true;
      if (made.is_leaf) cursors_[first_grid_->leaf_of(made.span.lo)] = made.first;
    }
    const auto last = static_cast<event_number>(events_.size - 1);
    for (std::size_t first = 0; first < events_.size; first += located_block::most) {
      const located_block block{events_, first, events_.size, *first_grid_};
      for (std::size_t i = 0; i < block.size; ++i) order_[std::min(cursors_[block.leaves[i]]++, last)] = static_cast<event_number>(first + i);
    }
  }

  event_list events_;
  std::size_t powers_; ///< 2 where the squares of the weights have nodes' weights of their own
  std::size_t most_leaves_;
  std::optional<grid> first_grid_;
  moment_pass moments_;
  std::vector<panel> panels_;
  std::vector<node_values> weights_;
  std::vector<event_number> order_;
  std::vector<event_number> cursors_;
};

} // namespace fusefit::detail::condense
