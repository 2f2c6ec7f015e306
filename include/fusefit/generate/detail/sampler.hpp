// Draws events from a model's tree: a sum chooses a term, a product lets each factor fill its own observables, and
// a shape is sampled under its envelope.
#pragma once

#include <fusefit/detail/integrate/negative_search.hpp>
#include <fusefit/generate/detail/envelope.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <algorithm>
#include <array>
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
  machine runner{};
};

/// Immutable, so threads can share it.
class sampler {
public:
  /// `all` are the observables of the whole model.
  sampler(const model_node& node, const parameter_point& point, const std::vector<observable>& all)
      : name_(node.name), axes_(windows_of(node.over)) {
    for (const observable& x : node.over) own_.push_back(index_of_name(all, x.name()));
    if (node.type == model_node::kind::product) {
      for (const model_tree& child : node.children) children_.emplace_back(*child, point, all);
      return;
    }
    if (node.type == model_node::kind::sum && choose_among_terms(node, point, all)) return;
    const factored density = density_of(node);
    use_function(density.value() / node.total, point, all);
    for (const observable& x : node.over) places_.push_back(index_of_name(function_->observables(), x.name()));
    const auto is_own = [&](std::size_t column) { return contains(own_, column); };
    if (std::ranges::all_of(inputs_, is_own)) envelope_ = envelope_for({}, {}, 1.02);
  }

  /// Fills this node's observables in the given rows.
  void fill(draw_context& context, std::span<std::size_t> rows) const {
    if (rows.empty()) return;
    if (terms_) return fill_from_terms(context, rows);
    if (envelope_) return fill_under(*envelope_, context, rows);
    if (function_) return fill_conditionally(context, rows);
    for (const sampler& child : children_) child.fill(context, rows);
  }

  /// Where a node's density is negative, if anywhere.
  static std::optional<std::string> negative_at(const model_node& node, const parameter_point& point) {
    if (!node.may_be_negative) return std::nullopt;
    std::vector<requirement> signs;
    std::vector<expression> formulas{density_of(node, signs).factor};
    for (const requirement& sign : signs) formulas.push_back(sign.value);
    const event_function function{formulas, point, evaluation::fast};
    enclosure bounds = function.bounds();
    for (std::size_t i = 0; i < formulas.size(); ++i)
      if (const auto at = find_negative(bounds, i, windows_of(function.observables())))
        return place_text(function.observables(), *at);
    return std::nullopt;
  }

private:
  static constexpr std::size_t batch = 1024;

  void use_function(const expression& formula, const parameter_point& point, const std::vector<observable>& all) {
    function_ = std::make_shared<const event_function>(std::vector{formula}, point, evaluation::fast);
    for (const observable& x : function_->observables()) inputs_.push_back(index_of_name(all, x.name()));
  }

  /// Works unless a weight changes from event to event, or a term is negative in places. Negative weights are met
  /// by drawing from the positive terms, and keeping an event with the chance that the whole is of those.
  bool choose_among_terms(const model_node& node, const parameter_point& point,
                          const std::vector<observable>& all) {
    std::vector<expression> sizes;
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      if (root_of(node.weights[i]).has_observable || negative_at(*node.children[i], point)) return false;
      sizes.push_back(node.weights[i] * node.children[i]->total);
    }
    std::vector<double> positive;
    std::vector<factored> kept;
    const std::vector<double> found = point.evaluate(sizes);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] <= 0) continue;
      positive.push_back(found[i]);
      children_.emplace_back(*node.children[i], point, all);
      kept.emplace_back(density_of(*node.children[i])).factor *= node.weights[i];
    }
    terms_.emplace(positive);
    if (std::ranges::min(found) < 0) use_function(density_of(node).value() / mixture_of(kept).value(), point, all);
    return true;
  }

  void fill_from_terms(draw_context& context, std::span<std::size_t> rows) const {
    while (!rows.empty()) {
      std::vector<std::vector<std::size_t>> shares(children_.size());
      for (auto& share : shares) share.reserve(rows.size());
      for (const std::size_t row : rows) shares[(*terms_)(context.random.uniform())].push_back(row);
      for (std::size_t i = 0; i < shares.size(); ++i) children_[i].fill(context, shares[i]);
      if (!function_) return;
      rows = rejected(context, rows, [&](std::size_t) { return context.random.uniform(); });
    }
  }

  void fill_under(const envelope& cover, draw_context& context, std::span<std::size_t> rows) const {
    std::vector<double*> columns;
    columns.reserve(own_.size());
    for (const std::size_t column : own_) columns.push_back(context.columns[column]);
    while (!rows.empty())
      rows = rejected(context, rows, [&](std::size_t row) { return cover.propose(context.random, columns, row); });
  }

  /// The rows whose function is not above the threshold that `prepare` gives, moved to the front.
  template <std::invocable<std::size_t> Prepare>
  std::span<std::size_t> rejected(draw_context& context, std::span<std::size_t> rows, Prepare prepare) const {
    const std::size_t most = std::min(batch, rows.size());
    std::vector<double> memory((inputs_.size() + 2) * most);
    double* const thresholds = memory.data();
    double* const values = thresholds + most;
    std::vector<const double*> gathered;
    for (std::size_t c = 0; c < inputs_.size(); ++c) gathered.push_back(values + (c + 1) * most);

    std::size_t failures = 0;
    for (std::size_t first = 0; first < rows.size(); first += most) {
      const std::span part = rows.subspan(first, std::min(most, rows.size() - first));
      for (std::size_t i = 0; i < part.size(); ++i) thresholds[i] = prepare(part[i]);
      for (std::size_t c = 0; c < inputs_.size(); ++c)
        for (std::size_t i = 0; i < part.size(); ++i)
          values[(c + 1) * most + i] = context.columns[inputs_[c]][part[i]];
      (*function_)(context.runner, gathered, part.size(), std::array{values});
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
    enclosure bounds = function_->bounds();
    const box sides = conditions.empty() ? box(inputs_.size()) : conditions;
    const bool can_be_split =
        rows.size() > 1 && std::ranges::any_of(sides, [](interval side) { return side.width() > 0; });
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
      return conditions[c].width() / (function_->observables()[c].max() - function_->observables()[c].min());
    };
    for (std::size_t c = 0; c < inputs_.size(); ++c) {
      if (contains(own_, inputs_[c])) continue;
      const double* const values = context.columns[inputs_[c]];
      const auto [least, most] = std::ranges::minmax(rows, {}, [&](std::size_t row) { return values[row]; });
      conditions[c] = {values[least], values[most]};
      if (spread(c) > spread(widest)) widest = c;
    }
    const envelope cover = envelope_for(conditions, rows, 2);
    // Another envelope costs about as much as ten thousand proposals.
    if (spread(widest) == 0 ||
        (cover.usable() && (cover.integral() - 2) * static_cast<double>(rows.size()) < 10'000))
      return fill_under(cover, context, rows);
    const double* const values = context.columns[inputs_[widest]];
    std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair{values[row], row}; });
    fill_conditionally(context, rows.first(rows.size() / 2));
    fill_conditionally(context, rows.subspan(rows.size() / 2));
  }

  std::string name_;
  std::vector<windows> axes_;
  std::vector<std::size_t> own_; ///< the columns that it fills
  std::vector<sampler> children_;
  std::optional<chooser> terms_;
  std::shared_ptr<const event_function> function_; ///< the density, or for a sum the chance of keeping an event
  std::vector<std::size_t> inputs_;                ///< the columns that the function reads
  std::vector<std::size_t> places_;                ///< where each own column is among those
  std::optional<envelope> envelope_;
};

} // namespace fusefit::detail
