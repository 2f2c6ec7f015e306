#pragma once

#include <fusefit/data/detail/ranges.hpp>
#include <fusefit/detail/util/interruption.hpp>
#include <fusefit/generate/detail/sampler.hpp>
#include <fusefit/generate/generate.hpp>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A model, ready to give any number of samples. Immutable, so threads can share it.
class generator {
public:
  generator(const any_model& model, generate_options options)
      : root_(model.tree()), options_(std::move(options)), point_(model.parameters(), options_.at),
        mean_(checked_total()), sampler_(*root_, point_) {}

  [[nodiscard]] const parameter_point& point() const { return point_; }

  [[nodiscard]] double expected_events() const {
    return fixed_count() ? static_cast<double>(fixed_count().value_or(0)) : mean_;
  }

  /// It is quicker where it `may_sort` the events in its own way, which no fit can tell.
  dataset operator()(random_stream& random, bool may_sort = false) const {
    const std::optional<std::size_t> count = fixed_count();
    return draw(random, count ? *count : random.poisson(mean_), may_sort);
  }

  dataset draw(random_stream& random, std::size_t events, bool may_sort = false) const {
    event_table table{root_->observables(), false};
    table.size = events;
    draw_context context{.random = random, .may_sort = may_sort && root_->given.empty()};
    for (aligned_doubles& column : table.owned) {
      column.resize(table.size);
      context.columns.push_back(column.data());
    }
    if (!root_->given.empty()) copy_conditions(table, context);
    // In pieces, so that the lists of rows stay small; larger ones where each piece needs its own envelopes.
    const std::size_t piece = has_conditions_ ? 1U << 20U : 1U << 13U;
    std::vector<std::size_t> rows;
    for (std::size_t first = 0; first < table.size; first += piece) {
      allow_interruption();
      rows.resize(std::min(piece, table.size - first));
      std::iota(rows.begin(), rows.end(), first);
      sampler_.fill(context, rows);
    }
    random = context.random;
    return dataset{std::move(table)};
  }

private:
  [[nodiscard]] std::optional<std::size_t> fixed_count() const {
    return !options_.events && !root_->extended && options_.conditions ? options_.conditions->size()
                                                                       : options_.events;
  }

  static bool is_conditional(const model_node& node) {
    for (const model_node* part : parts_of(node))
      if (!part->given.empty()) return true;
    return false;
  }

  [[nodiscard]] double checked_total() const {
    if (!root_->given.empty() &&
        (!options_.conditions || options_.conditions->size() == 0 || options_.conditions->weighted()))
      throw usage_error(concat(root_->name, " is conditional on ", quoted_names(root_->given),
                               ": give unweighted events as .conditions, or multiply the model by their density"));
    if (!options_.events && !root_->extended && !options_.conditions)
      throw usage_error(root_->name + " has no yields, so generating from it needs .events");
    point_.demand(needs_of(*root_));
    check_conditions();
    point_.demand({positive(root_->total, "to generate events, the total yield")});
    const double total = point_.evaluate({root_->total}).front();
    if (!options_.events && total > 1e13)
      throw model_error(concat("a total yield of ", total, " is too many events to generate"));
    return total;
  }

  /// A numerical normalisation is known only within the ranges of its conditions.
  void check_conditions() const {
    if (options_.conditions) check_states(root_->given, *options_.conditions);
    for (const requirement& need : needs_of(*root_))
      if (root_of(need.value).code == op::observable && has_name(root_->given, as_observable(need.value)))
        for (const double value : (*options_.conditions)[as_observable(need.value)])
          if (!need.allowed.contains(value)) throw model_error(need.complaint(value));
  }

  void copy_conditions(event_table& table, draw_context& context) const {
    const dataset& given =
        *options_.conditions; // NOLINT(bugprone-unchecked-optional-access): the constructor checks
    std::vector<std::span<const double>> sources;
    for (const observable& x : root_->given) {
      sources.push_back(given[x]);
      table.observables[root_->over.size() + sources.size() - 1] =
          given.observables()[index_of_name(given.observables(), x.name())];
    }
    for (std::size_t row = 0; row < table.size; ++row) {
      const std::size_t from = given.size() == table.size ? row : context.random.bits() % given.size();
      for (std::size_t i = 0; i < sources.size(); ++i)
        context.columns[root_->over.size() + i][row] = sources[i][from];
    }
  }

  model_tree root_;
  generate_options options_;
  parameter_point point_;
  bool has_conditions_ = is_conditional(*root_);
  double mean_;
  sampler sampler_;
};

} // namespace fusefit::detail
