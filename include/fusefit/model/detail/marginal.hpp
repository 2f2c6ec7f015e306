// A model's density with some observables integrated out.
#pragma once

#include <fusefit/model/detail/lowering.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Which observables of a model go, and how well they are integrated.
struct marginal_options {
  std::vector<observable> cuts{}; ///< each is integrated over these windows in place of its own
  double tolerance = 0;           ///< where that is looser than a shape's own
};

inline condition lies_in(const observable& x) {
  condition inside = expression{1.0} < 0.0;
  for (const interval window : x.windows()) inside = inside || (x >= window.lo && x <= window.hi);
  return inside;
}

/// The integral of a density over some of a node's observables, with the windows that they have here. Those that
/// the node normalises on a sample are summed over that, and can only go all together.
inline expression integral_over(const model_node& node, factored density, const std::vector<observable>& axes,
                                double tolerance) {
  std::shared_ptr<const sample_points> sample;
  for (const observable& x : axes) {
    const model_node* const shape = sampled_shape_of(node, x);
    if (sample_identity(node, x) != sample_identity(node, axes.front()))
      throw model_error(concat("cannot integrate ", node.name, " over ", quoted_names(axes),
                               " together, since they are not normalised on one sample"));
    if (shape == nullptr) continue;
    sample = shape->sample;
    for (const observable& own : shape->over)
      if (!has_name(axes, own))
        throw model_error(concat(shape->name, " is normalised on a sample, so '", x.name(),
                                 "' cannot be integrated out while '", own.name(), "' stays"));
    const observable& whole = shape->over[index_of_name(shape->over, x.name())];
    for (const interval window : x.windows())
      if (!is_within(window, whole))
        throw model_error(concat(shape->name, " is normalised on a sample, which has no events beyond ",
                                 range_text(whole), " in '", x.name(), '\''));
    if (x != whole) density = masked(std::move(density), substitute(lies_in(x).indicator(), {x}, {whole}));
  }
  const scaled_integral integral = quadrature(
      std::move(density), axes, {.axes = {}, .tolerance = tolerance, .subject = node.name, .sample = sample});
  return integral.value * exp(integral.scale);
}

/// Observables named in `kept` stay, and so do those that the model is conditional on.
inline expression marginal(const model_node& model, std::vector<observable> kept,
                           const marginal_options& options = {});

/// What is left of one node's density.
class marginal_call {
public:
  marginal_call(const model_node& node, std::vector<observable> kept, const marginal_options& options)
      : node_(&node), kept_(std::move(kept)), options_(&options), result_(is_sum() ? 0.0 : 1.0) {}

  std::optional<marginal_call> next() {
    if (is_untouched() || done_ == node_->children.size()) return std::nullopt;
    if (is_sum()) return marginal_call{*node_->children[done_], kept_, *options_};
    // Last factor first: while those after it still depend on a factor's observables, they go under its integral.
    const model_node& factor = *node_->children[node_->children.size() - 1 - done_];
    shared_ = integrated(factor);
    const std::vector<observable> needed = observables_of({result_});
    if (!factor.has_sample || !overlap(shared_, needed))
      std::erase_if(shared_, [&](const observable& x) { return !has_name(needed, x); });
    std::vector<observable> kept = kept_;
    append(kept, shared_);
    return marginal_call{factor, std::move(kept), *options_};
  }

  void take(const expression& child) {
    result_ = is_sum() ? result_ + node_->weights[done_] * child : result_ * child;
    ++done_;
    if (!shared_.empty())
      result_ = integral_over(*node_, factored_form(result_), shared_,
                              std::max(loosest_tolerance(*node_), options_->tolerance));
  }

  [[nodiscard]] expression finish() const {
    if (is_untouched()) return node_->total;
    return node_->type == model_node::kind::shape ? of_shape(*node_) : result_;
  }

private:
  [[nodiscard]] bool is_sum() const { return node_->type == model_node::kind::sum; }
  [[nodiscard]] bool is_untouched() const {
    return !overlap(node_->over, kept_) && !overlap(node_->over, options_->cuts);
  }

  /// The node's observables that go, each with the windows to integrate over.
  [[nodiscard]] std::vector<observable> integrated(const model_node& node) const {
    const std::vector<observable>& cuts = options_->cuts;
    std::vector<observable> axes;
    for (const observable& x : node.over)
      if (!has_name(kept_, x)) axes.push_back(has_name(cuts, x) ? cuts[index_of_name(cuts, x.name())] : x);
    return axes;
  }

  [[nodiscard]] expression of_shape(const model_node& shape) const {
    const std::vector<observable> axes = integrated(shape);
    if (axes.empty()) return density_of(shape).value();
    if (shape.source) {
      std::vector<observable> kept = shape.over;
      std::erase_if(kept, [&](const observable& x) { return has_name(axes, x); });
      return marginal(*shape.source, std::move(kept), {axes, options_->tolerance}) / shape.source->total;
    }
    const bool are_others_whole = std::ranges::equal(std::span{axes}.subspan(1), std::span{shape.over}.subspan(1));
    if (shape.log_integral && are_others_whole)
      return exp(log_integral_over(shape, axes.front().windows()) - shape.log_norm);
    return integral_over(shape, density_of(shape), axes, std::max(shape.tolerance, options_->tolerance));
  }

  const model_node* node_;
  std::vector<observable> kept_;
  const marginal_options* options_;
  expression result_;              ///< of the children so far
  std::vector<observable> shared_; ///< of the present factor, with those that come after it
  std::size_t done_ = 0;
};

inline expression marginal(const model_node& model, std::vector<observable> kept, const marginal_options& options) {
  return run_nested(marginal_call{model, std::move(kept), options});
}

/// The integral of a model where a test holds.
inline expression integral_where(const model_node& model, const expression& test) {
  const std::vector<observable> tested = observables_of({test});
  std::vector<observable> axes; // all those of the shapes that it cuts through
  for (const model_node* part : parts_of(model))
    if (part->type == model_node::kind::shape && overlap(part->over, tested))
      for (const observable& x : part->over) enrol_observable(axes, x);
  if (axes.empty())
    throw usage_error(concat("the region depends on none of the model's observables, ", quoted_names(model.over)));
  return integral_over(model, masked(factored_form(marginal(model, axes)), test), axes, loosest_tolerance(model));
}

/// The marginal density of the events for which a test holds.
inline expression marginal_where(const model_node& model, const std::vector<observable>& kept,
                                 marginal_options options, const expression& test) {
  if (constant_value(test) == 1) return marginal(model, kept, options);
  std::vector<observable> axes; // the tested ones that go, with the windows of their cuts
  for (const observable& x : model.over)
    if (!has_name(kept, x) && has_name(observables_of({test}), x))
      axes.push_back(has_name(options.cuts, x) ? options.cuts[index_of_name(options.cuts, x.name())] : x);
  std::vector<observable> all = kept;
  append(all, axes);
  const factored inside = masked(factored_form(marginal(model, all, options)), test);
  return axes.empty() ? inside.value()
                      : integral_over(model, inside, axes, std::max(loosest_tolerance(model), options.tolerance));
}

/// Throws unless each cut names one of the model's own observables, once.
inline void check_cuts(const model_node& model, const std::vector<observable>& cuts) {
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    if (!has_name(model.over, cuts[i]))
      throw usage_error(
          concat("the model is a density in ", quoted_names(model.over), ", not in '", cuts[i].name(), '\''));
    if (index_of_name(cuts, cuts[i].name()) != i)
      throw usage_error(concat("observable '", cuts[i].name(), "' is given twice"));
  }
}

} // namespace fusefit::detail
