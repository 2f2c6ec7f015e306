// Lowers what changes how a whole model is normalised: a region, a sample, and observables that are integrated out.
// Each applies to every term of a sum apart, so that yields and fractions keep their meaning.
#pragma once

#include <fusefit/model/detail/marginal.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct rework {
  std::vector<observable> touched;
  /// For each shape in any of those. Factors of a product that are, become one shape first.
  std::function<model_tree(const model_node&)> change;
  /// Then `change` gets such factors as their product, with those that are conditional on them. It may give back a
  /// node that has no observables.
  bool removes = false;
};

class rework_call {
public:
  rework_call(model_tree node, const rework& how) : node_(std::move(node)), how_(&how) {
    if (!is_touched(*node_)) return;
    if (node_->type == model_node::kind::sum) waiting_ = node_->children;
    if (node_->type != model_node::kind::product) return;
    std::vector<model_tree> touched;
    for (const model_tree& factor : node_->children) (is_touched(*factor) ? touched : done_).push_back(factor);
    if (how.removes)
      done_.push_back(how.change(plain_product(touched, false)));
    else
      waiting_.push_back(touched.size() == 1 ? touched.front() : joint_shape(touched));
  }

  std::optional<rework_call> next() {
    if (turn_ == waiting_.size()) return std::nullopt;
    return rework_call{waiting_[turn_++], *how_};
  }

  void take(model_tree child) { done_.push_back(std::move(child)); }

  model_tree finish() {
    if (!is_touched(*node_)) return node_;
    const model_tree made = node_->type == model_node::kind::shape ? how_->change(*node_)
                            : node_->type == model_node::kind::sum
                                ? share(make_sum(node_->name, node_->weights, done_, node_->extended))
                                : product();
    return made->label == node_->label ? made : make_labelled(node_->label, made);
  }

private:
  [[nodiscard]] bool is_touched(const model_node& node) const {
    return overlap(node.over, how_->touched) || (how_->removes && overlap(node.given, how_->touched));
  }

  model_tree product() {
    const model_tree changed = done_.back();
    if (changed->over.empty()) done_.pop_back();
    model_node made = done_.size() == 1 ? *done_.front() : plain_product(in_causal_order(done_), false);
    for (const model_tree& factor : made.type == model_node::kind::product ? done_ : std::vector<model_tree>{})
      append(made.arguments, arguments_of(*factor));
    const model_tree whole = share(std::move(made));
    return changed->over.empty() && changed->extended ? make_extended(changed->total, whole) : whole;
  }

  model_tree node_;
  const rework* how_;
  std::vector<model_tree> waiting_;
  std::vector<model_tree> done_;
  std::size_t turn_ = 0;
};

inline model_tree make_restricted(const expression& test, const model_tree& model) {
  const std::vector<observable> tested = observables_of({test});
  if (!overlap(model->over, tested))
    throw model_error(
        concat("the region of ", model->name, " depends on none of its observables, ", quoted_names(model->over)));
  const auto restrict = [&](const model_node& before) {
    model_node shape = unnormalised(before);
    shape.form = masked(shape.form, test);
    if (shape.form_for)
      shape.form_for = [inner = shape.form_for, test](const expression& intensity) {
        return masked(inner(intensity), test);
      };
    shape.arguments.push_back(test);
    for (const observable& x : tested) enrol_observable(has_name(shape.over, x) ? shape.over : shape.given, x);
    return normalised(std::move(shape));
  };
  return run_nested(rework_call{model, {tested, restrict}});
}

/// `columns` are the sample's observables.
inline model_tree make_sampled(const std::shared_ptr<const sample_points>& sample,
                               const std::vector<observable>& columns, const model_tree& model) {
  if (!overlap(model->over, columns))
    throw model_error(concat("the sample has ", quoted_names(columns), ", but ", model->name, " is a density in ",
                             quoted_names(model->over)));
  const auto resample = [&](const model_node& before) {
    for (const observable& x : before.over) {
      if (!has_name(columns, x))
        throw model_error(concat(
            before.name, " has to be normalised as a whole, but the sample has no column for '", x.name(), '\''));
      if (const observable& kept = columns[index_of_name(columns, x.name())]; kept != x)
        throw model_error(ranges_differ(x, kept, "sample"));
    }
    model_node shape = unnormalised(before);
    shape.sample = sample;
    return normalised(std::move(shape));
  };
  return run_nested(rework_call{model, {columns, resample}});
}

/// A shape or product without some observables, as one shape that needs no further normalisation.
inline model_tree marginal_shape(const model_node& part, const std::vector<observable>& removed) {
  model_node shape{.name = concat("integrated_out(", part.name, ')'),
                   .over = part.over,
                   .given = part.given,
                   .may_be_negative = part.may_be_negative};
  std::erase_if(shape.over, [&](const observable& x) { return has_name(removed, x); });
  if (shape.over.empty()) return share({.extended = part.extended, .total = part.total});
  for (const observable& x : shape.over)
    if (sampled_shape_of(part, x) != nullptr)
      throw model_error(concat(part.name, " is normalised on a sample, so ", quoted_names(removed),
                               " cannot be integrated out while '", x.name(), "' stays"));
  const expression density = marginal(part, shape.over) / part.total;
  shape.form = factored_form(density);
  shape.source = share(part);
  shape.arguments = {density};
  shape.tolerance = loosest_tolerance(part);
  shape.claims = claims_of(part);
  shape.needs = needs_of(part);
  std::erase_if(shape.needs, [&](const requirement& need) {
    return root_of(need.value).has_survey || overlap(observables_of({need.value}), removed);
  });
  for (const requirement& need : shape.needs) shape.arguments.push_back(need.value);
  need_quadratures(shape, shape.form.value());
  shape.needs_of_form = shape.needs.size();
  const model_tree made = share(std::move(shape));
  return part.extended ? make_extended(part.total, made) : made;
}

inline model_tree make_marginal(const std::vector<observable>& removed, const model_tree& model) {
  check_cuts(*model, removed);
  for (const observable& x : removed)
    if (const observable& own = model->over[index_of_name(model->over, x.name())]; own != x)
      throw usage_error(concat("observable '", x.name(), "' is integrated out over its whole range, ",
                               range_text(own), ": for a part of that, apply ff::within first"));
  if (removed.size() == model->over.size())
    throw usage_error(concat(model->name, " would have no observable left: use ff::integral"));
  return run_nested(
      rework_call{model, {removed, [&](const model_node& part) { return marginal_shape(part, removed); }, true}});
}

} // namespace fusefit::detail
