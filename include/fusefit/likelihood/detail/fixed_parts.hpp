// The shortcut of a term whose shapes are partly fixed: what depends on no free parameter is kept as columns.
#pragma once

#include <fusefit/detail/graph/switches.hpp>
#include <fusefit/likelihood/detail/compiled_term.hpp>
#include <fusefit/likelihood/detail/term_task.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Whether a node changes with any of some inputs, which are in rising order.
inline bool depends_on(const graph& g, node_id id, const std::vector<std::size_t>& inputs) {
  const auto is_listed = [&](std::size_t input) { return std::ranges::binary_search(inputs, input); };
  return std::ranges::any_of(g.needed(std::array{id}), [&](node_id part) {
    if (g[part].code == op::input) return is_listed(g[part].datum);
    const table_source* const tables = g[part].code == op::survey ? g.attached(part).over->tables.get() : nullptr;
    return tables != nullptr && std::ranges::any_of(tables->inputs(), is_listed);
  });
}

class fixed_parts {
public:
  static constexpr std::size_t least_events = 20'000; ///< fewer would hardly repay compiling the loops again
  static constexpr std::size_t most_bytes = std::size_t{256} << 20U;

  /// The compiled term and the graph of its coefficients must outlive it.
  fixed_parts(const compiled_term& compiled, const likelihood_term& term, const graph& scalars,
              std::vector<std::size_t> declared_free)
      : term_(&compiled), scalars_(&scalars), declared_free_(std::move(declared_free)), name_(term.name),
        events_(term.data.size()), runs_on_(term.runs_on) {}

  /// Picks the parts, unless the free parameters are still the same.
  ///
  /// A parameter that was declared free may be fixed for a scan, whose every point would fill its parts again. So
  /// it enters them only if that spares a function.
  void choose(const std::vector<std::size_t>& free) {
    if (free_ == free) return;
    std::vector<std::size_t> movable;
    std::ranges::set_union(free, declared_free_, std::back_inserter(movable));
    std::vector<node_id> parts = parts_without(movable);
    if (movable != free)
      if (std::vector more = parts_without(free); cost_with(more) + costly_part::of_function <= cost_with(parts))
        parts = std::move(more);
    if (parts != parts_) keep(std::move(parts));
    free_ = free;
  }

  /// The share of a row's work that they leave.
  [[nodiscard]] double share_left() const { return share_left_; }

  /// Their memory is not touched before this.
  void take(term_task work, std::span<const double> coefficients) {
    if (parts_.empty()) return;
    bool is_stale = !std::exchange(is_filled_, true);
    for (auto& [k, bits] : filled_for_)
      is_stale |= std::exchange(bits, std::bit_cast<std::uint64_t>(coefficients[k])) !=
                  std::bit_cast<std::uint64_t>(coefficients[k]);
    if (is_stale) (*fill_)(work.rows.columns, coefficients);
    hand_over(work);
  }

  /// Gives the task the loop that take() would.
  void reserve(term_task work) {
    if (!parts_.empty()) hand_over(work);
  }

  /// A line, or nothing if there are none.
  [[nodiscard]] std::string describe() const {
    if (parts_.empty()) return {};
    return concat("kept: ", parts_.size(), parts_.size() == 1 ? " column" : " columns", " for the fixed parts of ",
                  name_);
  }

private:
  /// The costliest that depend on none of some parameters, as far as they fit in the memory.
  [[nodiscard]] std::vector<node_id> parts_without(const std::vector<std::size_t>& parameters) const {
    const graph& g = term_->formula->nodes();
    std::vector<bool> is_fixed;
    for (const node_id coefficient : term_->coefficients)
      is_fixed.push_back(!depends_on(*scalars_, coefficient, parameters));
    // Fast evaluation takes a shift as 0, and only that reads these columns.
    const auto stays = [&](node_id id) {
      return g[id].code == op::shift || std::ranges::all_of(leaves_under(g, std::array{id}, op::input),
                                                            [&](std::size_t k) { return is_fixed[k]; });
    };
    std::vector<costly_part> found = steady_parts(g, term_->formula->parts(), costly_part::of_function, stays);
    std::ranges::sort(found, std::greater{}, [](const costly_part& part) { return std::pair{part.cost, part.id}; });
    found.resize(std::min(found.size(), most_bytes / sizeof(double) / events_));
    std::vector<node_id> parts;
    for (const costly_part& part : found) parts.push_back(part.id);
    return parts;
  }

  [[nodiscard]] double cost_with(const std::vector<node_id>& parts) const {
    return cost_of_row(term_->formula->nodes(), term_->formula->parts(), parts);
  }

  void keep(std::vector<node_id> parts) {
    parts_.clear(); // in case the memory is not to be had
    loops_.clear();
    filled_for_.clear();
    is_filled_ = false;
    share_left_ = cost_with(parts) / cost_with({});
    recipe r;
    r.stores = for_evaluation(term_->formula->nodes(), r.nodes, evaluation::fast)(parts);
    for (const std::size_t k : leaves_under(r.nodes, r.stores, op::input)) filled_for_.emplace_back(k, 0);
    steps_ = assemble(std::move(r));
    fill_.emplace(steps_, parts.size(), store_, events_, runs_on_);
    parts_ = std::move(parts);
  }

  void hand_over(term_task work) {
    for (std::size_t c = 0; c < parts_.size(); ++c) work.rows.columns.push_back(store_[c]);
    std::erase_if(loops_, [](const auto& pair) { return pair.first.expired(); });
    auto known = std::ranges::find(loops_, work.loop, [](const auto& pair) { return pair.first.lock(); });
    if (known == loops_.end()) {
      const auto formula = std::make_shared<event_formula>(work.loop->formula->reading(parts_));
      known = loops_.emplace(known, work.loop,
                             std::make_shared<const event_loop>(formula, work.loop->kind, work.loop->active));
    }
    work.loop = known->second;
  }

  const compiled_term* term_;
  const graph* scalars_;
  std::vector<std::size_t> declared_free_;
  std::string name_;
  std::size_t events_;
  backend runs_on_;
  std::optional<std::vector<std::size_t>> free_;
  std::vector<node_id> parts_; ///< of the term's formula
  double share_left_ = 1;
  program steps_;
  column_store store_;
  std::optional<column_filler> fill_;
  bool is_filled_ = false;
  std::vector<std::pair<std::size_t, std::uint64_t>>
      filled_for_; ///< the coefficients that the parts have, and their bits
  /// Each of the term's loops that is still in use, and the one that reads the parts.
  std::vector<std::pair<std::weak_ptr<const event_loop>, std::shared_ptr<const event_loop>>> loops_;
};

} // namespace fusefit::detail
