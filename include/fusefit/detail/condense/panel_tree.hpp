// A column's events as a tree of panels, each of which has weights for its nodes.
//
// The tree is grown as it is asked for: a leaf that has many events can be *opened* into a grid of its own. What
// any panel holds follows from the events alone, whatever was opened before. All the memory is set aside at the
// start, and each leaf inherits a share of what is spare in proportion to its events.
#pragma once

#include <fusefit/detail/condense/first_grid.hpp>
#include <fusefit/detail/util/aligned.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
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
  bool was_opened = false;
};

class panel_tree {
public:
  static constexpr std::size_t most_events = std::numeric_limits<event_number>::max();
  /// It has all the events. Its parts are the top of the first grid, and it has no weights.
  static constexpr panel_id root = 0;

  /// For events within `range`, in at most `bytes`, of which their numbers take half. It reads next to none of them
  /// before grow().
  panel_tree(const event_list& events, interval range, std::size_t bytes, std::size_t threads)
      : events_(events), powers_(events.weights != nullptr ? 2 : 1),
        first_grid_(first_grid(events, range, (bytes - events.size * sizeof(event_number)) / bytes_per_leaf())),
        most_leaves_(std::max(first_grid_ ? first_grid_->leaves() : 0, std::min<std::size_t>(events.size / 4096, 1024))),
        moments_(events.size, most_leaves_, threads), order_(events.size) {
    const std::size_t others = (events.size + most_leaves_) * sizeof(event_number) + moment_pass::bytes(events.size, most_leaves_);
    const std::size_t room = (bytes - others) / bytes_per_panel();
    panels_.reserve(room);
    weights_.reserve(room * powers_);
    cursors_.reserve(most_leaves_);
    add_panel({.span = range, .count = static_cast<event_number>(events.size), .spare = static_cast<panel_id>(room - 1), .is_sorted = true});
  }

  /// Takes the moments of the first grid, unless it has. False if the range allows of none.
  bool grow() {
    if (first_grid_ && first_panels_ == 0) {
      plant(root, events_, *first_grid_);
      first_panels_ = static_cast<panel_id>(panels_.size());
    }
    return first_grid_.has_value();
  }

  [[nodiscard]] const panel& operator[](panel_id id) const { return panels_[id]; }

  /// Those for the events' weights to the power of 1 or 2.
  [[nodiscard]] const node_values& weights(panel_id id, std::size_t power) const {
    return weights_[id * powers_ + std::min(power, powers_) - 1];
  }

  /// Whether a leaf has events and memory enough to be opened.
  [[nodiscard]] bool is_worth_opening(const panel& leaf) const { return leaves_within(leaf) >= least_leaves; }

  /// Finds the events of some leaves, in at most one pass over all. It must come before open() and events_of().
  void gather(std::span<const panel_id> leaves) {
    cursors_.clear();
    for (const panel_id id : leaves)
      if (id < first_panels_ && !panels_[id].is_sorted) want_around(first_grid_->leaf_of(panels_[id].span.lo));
    if (!cursors_.empty()) gather_wanted();
    for (const panel_id id : leaves) sort(id);
  }

  /// Gives a leaf parts, unless it has them. False if it cannot have any.
  bool open(panel_id id) {
    if (is_worth_opening(panels_[id]) && !std::exchange(panels_[id].was_opened, true)) plant_in(id);
    return panels_[id].parts != 0;
  }

  /// Those of a leaf that has no parts, so that nothing will change their order.
  [[nodiscard]] event_list events_of(panel_id id) const {
    return {events_.values, events_.weights, panels_[id].count, order_.data() + panels_[id].first};
  }

private:
  static constexpr std::size_t least_leaves = 6;
  static constexpr event_number unwanted = most_events;

  [[nodiscard]] std::size_t bytes_per_panel() const { return sizeof(panel) + powers_ * sizeof(node_values); }

  /// A grid has two panels for each leaf, and a few more.
  [[nodiscard]] std::size_t bytes_per_leaf() const { return 17 * bytes_per_panel() / 8 + 2 * leaf_moments::bytes_per_leaf + sizeof(event_number); }

  [[nodiscard]] std::size_t leaves_within(const panel& leaf) const {
    return std::min<std::size_t>({leaf.spare / 3, leaf.count / 64, most_leaves_});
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

  void plant_in(panel_id id) {
    const event_list own = events_of(id);
    interval hull{infinity, -infinity};
    for (std::size_t i = 0; i < own.size; ++i) {
      __builtin_prefetch(own.values + own.number(std::min(i + 32, own.size - 1)));
      hull = {min(hull.lo, own.value(i)), max(hull.hi, own.value(i))};
    }
    if (const std::optional<grid> finer = grid::even(hull, leaves_within(panels_[id]))) {
      plant(id, own, *finer);
    } else if (hull.width() == 0) { // all the nodes move onto the one value, and keep their weights
      add_part(id, {.span = hull, .first = panels_[id].first, .count = panels_[id].count, .is_leaf = true, .is_sorted = true});
      std::copy_n(&weights_[id * powers_], powers_, weights_.end() - static_cast<std::ptrdiff_t>(powers_));
    }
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

  /// Brings together the events of a panel in an opened leaf, by halving those of the panels above it.
  void sort(panel_id id) { // NOLINT(misc-no-recursion): as deep as the tree, which the digits of a double limit
    if (panels_[id].is_sorted) return;
    const panel& whole = panels_[panels_[id].parent];
    sort(panels_[id].parent);
    const std::span parts = std::span{panels_}.subspan(whole.first_part, whole.parts);
    const std::span own{order_.data() + whole.first, whole.count};
    if (parts.size() == 2) std::ranges::partition(own, [&](event_number i) { return events_.values[i] < parts[1].span.lo; });
    for (panel& part : parts) part.is_sorted = true;
  }

  /// A kink that is in one leaf of the first grid may soon be in another, so each pass takes more neighbours along.
  void want_around(std::size_t leaf) {
    cursors_.resize(first_grid_->leaves(), unwanted);
    std::fill_n(&cursors_[leaf - std::min(leaf, reach_)], std::min(leaf, reach_) + std::min(reach_ + 1, cursors_.size() - leaf), 0);
  }

  void gather_wanted() {
    reach_ = std::min(8 * reach_, cursors_.size());
    for (panel& made : std::span{panels_}.first(first_panels_)) {
      if (!made.is_leaf) continue;
      event_number& cursor = cursors_[first_grid_->leaf_of(made.span.lo)];
      cursor = cursor == unwanted || std::exchange(made.is_sorted, true) ? unwanted : made.first;
    }
    for (std::size_t first = 0; first < events_.size; first += located_block::most) {
      const located_block block{events_, first, events_.size, *first_grid_};
      std::array<std::uint16_t, located_block::most> wanted; // NOLINT(*-member-init): written before it is read
      std::size_t count = 0;
      const event_number* const cursors = cursors_.data();
#pragma GCC unroll 4
      for (std::size_t i = 0, size = block.size; i < size; ++i) {
        wanted[count] = static_cast<std::uint16_t>(i);
        count += cursors[block.leaves[i]] != unwanted ? 1 : 0;
      }
      for (const std::size_t i : std::span{wanted}.first(count)) {
        const std::size_t place = std::min<std::size_t>(cursors_[block.leaves[i]]++, events_.size - 1);
        __builtin_prefetch(order_.data() + std::min(place + 16, events_.size - 1), 1);
        order_.data()[place] = static_cast<event_number>(first + i);
      }
    }
  }

  event_list events_;
  std::size_t powers_; ///< 2 where the squares of the weights have nodes' weights of their own
  std::optional<grid> first_grid_;
  std::size_t most_leaves_;
  moment_pass moments_;
  std::vector<panel> panels_;
  panel_id first_panels_ = 0; ///< the root and those of the first grid
  std::vector<node_values> weights_;
  raw_array<event_number> order_;
  std::vector<event_number> cursors_;
  std::size_t reach_ = 2;
};

} // namespace fusefit::detail::condense
