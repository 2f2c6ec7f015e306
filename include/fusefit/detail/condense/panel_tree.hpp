// A table's events as a tree of panels, each of which has weights for its nodes.
//
// The tree is grown as it is asked for: a leaf that has many events can be *opened* into a grid of its own. What
// any panel holds follows from the events alone, whatever was opened before. All the memory is set aside at the
// start, and each leaf inherits a share of what is spare in proportion to its events.
#pragma once

#include <fusefit/detail/condense/first_grid.hpp>
#include <fusefit/detail/condense/sorted_events.hpp>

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
  event_number first = 0; ///< where its events are among the sorted ones
  event_number count = 0;
  panel_id parent = 0;
  panel_id first_part = 0; ///< its halves that have events; or once a leaf is opened, the top of its grid
  panel_id parts = 0;
  panel_id spare = 0; ///< the panels that a leaf may be opened into
  std::uint32_t stratum = 0;
  bool is_leaf = false;
  bool is_sorted = false; ///< within an opened leaf: its events are together
  bool was_opened = false;
};

class panel_tree {
public:
  static constexpr std::size_t most_events = std::numeric_limits<event_number>::max() - 1;

  /// For events within `range`, in at most `bytes`, which must be well above 4 for each. It reads next to none of
  /// them before grow().
  panel_tree(const event_list& events, interval range, std::size_t bytes, std::size_t threads)
      : events_(events), powers_(events.weights != nullptr ? 2 : 1),
        first_grid_(
            first_grid(events, range,
                       (bytes - sorted_events::bytes(events.size, 0) - moment_pass::most_for_threads(events.size)) /
                           bytes_per_leaf())),
        most_leaves_(std::max(first_grid_ ? first_grid_->leaves() * events.strata_count() : 0,
                              std::min<std::size_t>(events.size / 4096, 1024))),
        moments_(events.size, most_leaves_, threads), sorted_(events.size, most_leaves_),
        room_((bytes - sorted_events::bytes(events.size, most_leaves_) -
               moment_pass::bytes(events.size, most_leaves_)) /
              bytes_per_panel()) {
    panels_.reserve(room_);
    weights_.reserve(room_ * powers_);
    for (std::uint32_t stratum = 0; stratum < events.strata_count(); ++stratum)
      add_panel({.span = range, .stratum = stratum});
  }

  /// The first panels are the *roots*, one for each stratum. They have no weights.
  [[nodiscard]] std::size_t roots() const { return events_.strata_count(); }

  /// Takes the moments of the first grid, unless it has. False if the range allows of none.
  bool grow() {
    if (!first_grid_ || first_panels_ != 0) return first_panels_ != 0;
    const leaf_moments& found = moments_(events_, *first_grid_, 1);
    sorted_.set_counts(found.counts);
    event_number first = 0;
    for (panel_id root = 0; root < roots(); ++root) {
      const std::span counts = std::span{found.counts}.subspan(root * first_grid_->leaves(), first_grid_->leaves());
      panels_[root].first = std::exchange(first, first + std::reduce(counts.begin(), counts.end()));
      divide(root, *first_grid_, counts, 0, counts.size(), first_grid_->per_octave());
    }
    first_panels_ = static_cast<panel_id>(panels_.size());
    furnish(roots(), room_ - panels_.size(), events_, *first_grid_, found);
    return true;
  }

  [[nodiscard]] const panel& operator[](panel_id id) const { return panels_[id]; }

  /// Those for the events' weights to the power of 1 or 2.
  [[nodiscard]] const node_values& weights(panel_id id, std::size_t power) const {
    return weights_[id * powers_ + std::min(power, powers_) - 1];
  }

  /// Whether a leaf has events and memory enough to be opened.
  [[nodiscard]] bool is_worth_opening(const panel& leaf) const { return leaves_within(leaf) >= 6; }

  /// Finds the events of some leaves, in at most one pass over all. It must come before open() and events_of().
  void gather(std::span<const panel_id> leaves) {
    for (const panel_id id : leaves)
      if (id < first_panels_)
        sorted_.want(place_of(panels_[id], events_, *first_grid_));
      else
        sort(id);
    sorted_.gather(events_, *first_grid_);
  }

  /// Gives a leaf parts, unless it has them. False if it cannot have any.
  bool open(panel_id id) {
    if (is_worth_opening(panels_[id]) && !std::exchange(panels_[id].was_opened, true)) plant_in(id);
    return panels_[id].parts != 0;
  }

  /// Those of a leaf. Their order stays the same as long as it has no parts.
  [[nodiscard]] event_list events_of(panel_id id) const {
    const std::span numbers = sorted_.run(panels_[id].first, panels_[id].count);
    return {
        .values = events_.values, .weights = events_.weights, .size = numbers.size(), .numbers = numbers.data()};
  }

private:
  [[nodiscard]] std::size_t bytes_per_panel() const { return sizeof(panel) + powers_ * sizeof(node_values); }

  /// A grid has two panels for each leaf, and a few more.
  [[nodiscard]] std::size_t bytes_per_leaf() const {
    return 17 * bytes_per_panel() / 8 + moment_pass::bytes_per_leaf(events_.size) + sorted_events::bytes(0, 1);
  }

  [[nodiscard]] std::size_t leaves_within(const panel& leaf) const {
    return std::min<std::size_t>({leaf.spare / 3, leaf.count / 64, most_leaves_});
  }

  /// That of a leaf among the moments of some events.
  static std::size_t place_of(const panel& leaf, const event_list& among, const grid& on) {
    return (among.layers != nullptr ? leaf.stratum * on.leaves() : 0) + on.leaf_of(leaf.span.lo);
  }

  void add_panel(const panel& made) {
    panels_.push_back(made);
    weights_.resize(weights_.size() + powers_);
  }

  void add_part(panel_id whole, panel part) {
    if (panels_[whole].parts++ == 0) panels_[whole].first_part = static_cast<panel_id>(panels_.size());
    part.parent = whole;
    part.stratum = panels_[whole].stratum;
    add_panel(part);
  }

  void plant_in(panel_id leaf) {
    const event_list own = events_of(leaf);
    const interval hull = hull_of(own);
    const std::size_t first_new = panels_.size();
    panels_[leaf].is_sorted = true;
    if (const std::optional<grid> finer = grid::even(hull, leaves_within(panels_[leaf]))) {
      const leaf_moments& found = moments_(own, *finer, 1);
      divide(leaf, *finer, found.counts, 0, finer->leaves(), finer->per_octave());
      furnish(first_new, panels_[leaf].spare - (panels_.size() - first_new), own, *finer, found);
    } else if (hull.width() == 0) { // all the nodes move onto the one value, and keep their weights
      add_part(leaf, {.span = hull, .first = panels_[leaf].first, .count = panels_[leaf].count, .is_leaf = true});
      std::copy_n(&weights_[leaf * powers_], powers_, &weights_[first_new * powers_]);
    }
  }

  /// Adds a part for each run of `width` leaves that has events, and divides those in turn.
  // NOLINTNEXTLINE(misc-no-recursion): the width halves each time
  void divide(panel_id whole, const grid& on, std::span<const event_number> counts, std::size_t begin,
              std::size_t end, std::size_t width) {
    event_number first = panels_[whole].first;
    for (std::size_t leaf = begin; leaf < std::min(end, counts.size()); leaf += width) {
      const std::span own = counts.subspan(leaf, std::min(width, counts.size() - leaf));
      const event_number count = std::reduce(own.begin(), own.end());
      if (count != 0)
        add_part(whole, {.span = {on.edge(leaf), on.edge(leaf + width)},
                         .first = first,
                         .count = count,
                         .is_leaf = width == 1});
      first += count;
    }
    for (panel_id i = 0; i < panels_[whole].parts && width > 1; ++i) {
      const panel_id part = panels_[whole].first_part + i;
      const std::size_t leaf = on.leaf_of(panels_[part].span.lo);
      divide(part, on, counts, leaf, leaf + width, width / 2);
    }
  }

  /// Gives the newest panels their weights, and their leaves the panels that are spare.
  void furnish(std::size_t first_new, std::size_t spare, const event_list& own, const grid& on,
               const leaf_moments& found) {
    for (std::size_t power = 1; power <= powers_; ++power) {
      const leaf_moments& moments = power == 1 ? found : moments_(own, on, power);
      for (std::size_t id = panels_.size(); id-- > first_new;) { // parts come after their whole
        panel& part = panels_[id];
        node_values& weights = weights_[id * powers_ + power - 1];
        if (part.is_leaf) {
          weights = weights_of_moments(moments.sums[place_of(part, own, on)]);
          part.spare = static_cast<panel_id>(spare * part.count / own.size);
        }
        if (part.parent >= first_new)
          add_half(weights_[part.parent * powers_ + power - 1],
                   part.span.lo == panels_[part.parent].span.lo ? 0 : 1, weights);
      }
    }
  }

  /// Brings together the events of a panel in an opened leaf, by halving those of the panels above it.
  void sort(panel_id id) { // NOLINT(misc-no-recursion): as deep as the tree, which the digits of a double limit
    if (panels_[id].is_sorted) return;
    const panel& whole = panels_[panels_[id].parent];
    sort(panels_[id].parent);
    const std::span parts = std::span{panels_}.subspan(whole.first_part, whole.parts);
    if (parts.size() == 2)
      std::ranges::partition(sorted_.run(whole.first, whole.count),
                             [&](event_number i) { return events_.values[i] < parts[1].span.lo; });
    for (panel& part : parts) part.is_sorted = true;
  }

  event_list events_;
  std::size_t powers_; ///< 2 where the squares of the weights have nodes' weights of their own
  std::optional<grid> first_grid_;
  std::size_t most_leaves_;
  moment_pass moments_;
  sorted_events sorted_;
  std::size_t room_;
  std::vector<panel> panels_;
  panel_id first_panels_ = 0; ///< the roots and those of the first grid
  std::vector<node_values> weights_;
};

} // namespace fusefit::detail::condense
