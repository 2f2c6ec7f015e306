// Draws events from a model's tree: a sum chooses a term, a product lets each factor fill its own observables, and
// a shape is drawn by rejection.
#pragma once

#include <fusefit/generate/detail/rejection.hpp>
#include <fusefit/generate/detail/resampler.hpp>
#include <fusefit/generate/detail/signs.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Immutable, so threads can share it.
class sampler {
public:
  /// Throws if the density is negative anywhere.
  sampler(const model_node& root, const parameter_point& point) : all_(root.observables()) {
    const model_signs signs{root, point};
    if (const auto where = signs.negative_at(root))
      throw model_error(concat("cannot generate from ", root.name, ": its density is negative",
                               where->empty() ? "" : " at ", *where));
    std::vector<const model_node*> nodes{&root};
    for (std::size_t i = 0; i < nodes.size(); ++i) parts_.push_back(plan_for(*nodes[i], point, signs, nodes));
  }

  /// Fills the model's observables in the given rows.
  void fill(draw_context& context, std::span<std::size_t> rows) const {
    for (std::vector<task> open{{0, rows}}; !open.empty();) {
      if (const std::optional<task> inner = next_for(open.back(), context))
        open.push_back(*inner);
      else
        open.pop_back();
    }
  }

private:
  /// How one node is drawn from. Its children are parts too, and lie side by side.
  struct part {
    std::size_t first_child = 0;
    std::size_t children = 0;
    std::optional<chooser> terms{};       ///< of a sum that chooses among its children
    std::unique_ptr<rejection> formula{}; ///< the density; or for such a sum, the chance of keeping an event
    std::unique_ptr<resampler> from_sample{};
  };

  /// Some rows that a part is filling.
  struct task {
    std::size_t part = 0;
    std::span<std::size_t> rows;
    std::size_t done = 0;                           ///< of its children
    std::vector<std::vector<std::size_t>> shares{}; ///< the rows of each child of a sum
  };

  /// Adds to `nodes` the children that it draws from.
  part plan_for(const model_node& node, const parameter_point& point, const model_signs& signs,
                std::vector<const model_node*>& nodes) const {
    part made{.first_child = nodes.size()};
    if (node.type == model_node::kind::product) {
      for (const model_tree& factor : node.children) nodes.push_back(factor.get());
    } else if (node.drawn_as) {
      nodes.push_back(node.drawn_as.get());
    } else if (can_choose_a_term(node, signs)) {
      choose_among_terms(made, node, point, signs.sizes(node), nodes);
    } else if (node.has_sample) {
      made.from_sample = std::make_unique<resampler>(node, point, all_);
    } else {
      made.formula = std::make_unique<rejection>(node, density_of(node).value() / node.total, point, all_);
      made.formula->prepare_envelope();
    }
    made.children = nodes.size() - made.first_child;
    return made;
  }

  /// Not if a weight changes from event to event, or a term is negative in places.
  static bool can_choose_a_term(const model_node& node, const model_signs& signs) {
    if (node.type != model_node::kind::sum || !model_signs::has_fixed_weights(node)) return false;
    for (const model_tree& term : node.children)
      if (signs.negative_at(*term)) return false;
    return true;
  }

  /// Negative weights are met by drawing from the positive terms, and keeping an event with the chance that the
  /// whole is of those.
  void choose_among_terms(part& made, const model_node& sum, const parameter_point& point,
                          std::span<const double> sizes, std::vector<const model_node*>& nodes) const {
    std::vector<double> positive;
    bool has_negative = false;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      has_negative |= sizes[i] < 0;
      if (sizes[i] <= 0) continue;
      positive.push_back(sizes[i]);
      nodes.push_back(sum.children[i].get());
    }
    made.terms.emplace(positive);
    if (!has_negative) return;
    std::vector<factored> kept;
    for (std::size_t i = 0; i < sizes.size(); ++i)
      if (sizes[i] > 0) kept.emplace_back(density_of(*sum.children[i])).factor *= sum.weights[i];
    made.formula =
        std::make_unique<rejection>(sum, density_of(sum).value() / mixture_of(kept).value(), point, all_);
  }

  /// Takes a task as far as its next child's, or to its end.
  std::optional<task> next_for(task& work, draw_context& context) const {
    const part& here = parts_[work.part];
    if (here.terms && here.formula && work.done == here.children) {
      work.rows = here.formula->thinned_out(context, work.rows);
      work.done = 0;
    }
    if (work.rows.empty()) return std::nullopt;
    if (here.from_sample) here.from_sample->fill(context, work.rows);
    if (here.formula && !here.terms) here.formula->fill(context, work.rows);
    if (work.done == here.children) return std::nullopt;
    if (here.terms && context.may_sort && work.part == 0 && !here.formula) {
      const std::size_t child = work.done++;
      const std::size_t count = context.random.binomial(work.rows.size(), here.terms->share_of_rest(child));
      return task{here.first_child + child, std::exchange(work.rows, work.rows.subspan(count)).first(count)};
    }
    if (here.terms && work.done == 0) {
      work.shares.assign(here.children, {});
      for (const std::size_t row : work.rows) work.shares[(*here.terms)(context.random.uniform())].push_back(row);
    }
    const std::size_t child = work.done++;
    return task{here.first_child + child, here.terms ? work.shares[child] : work.rows};
  }

  std::vector<observable> all_;
  std::vector<part> parts_; ///< the root's comes first
};

} // namespace fusefit::detail
