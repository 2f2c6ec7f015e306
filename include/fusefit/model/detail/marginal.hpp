// A model's density with some observables integrated out.
#pragma once

#include <fusefit/model/detail/lowering.hpp>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// What is left of one node's density.
class marginal_call {
public:
  marginal_call(const model_node& node, std::vector<observable> kept, const std::vector<observable>& cuts)
      : node_(&node), kept_(std::move(kept)), cuts_(&cuts), result_(is_sum() ? 0.0 : 1.0) {}

  std::optional<marginal_call> next() {
    if (is_untouched() || done_ == node_->children.size()) return std::nullopt;
    if (is_sum()) return marginal_call{*node_->children[done_], kept_, *cuts_};
    // Last factor first: while those after it still depend on a factor's observables, they go under its integral.
    const model_node& factor = *node_->children[node_->children.size() - 1 - done_];
    shared_ = integrated(factor);
    std::erase_if(shared_,
                  [needed = observables_of({result_})](const observable& x) { return !has_name(needed, x); });
    std::vector<observable> kept = kept_;
    append(kept, shared_);
    return marginal_call{factor, std::move(kept), *cuts_};
  }

  void take(const expression& child) {
    result_ = is_sum() ? result_ + node_->weights[done_] * child : result_ * child;
    ++done_;
    if (shared_.empty()) return;
    for (const expression& nested : nodes_of({result_}, op::survey))
      if (overlap(observables_of({nested}), shared_))
        throw model_error(concat("integrating ", node_->name, " over ", quoted_names(shared_),
                                 " would take one quadrature inside another"));
    result_ = by_quadrature({result_}, shared_, 1e-8);
  }

  [[nodiscard]] expression finish() const {
    if (is_untouched()) return node_->total;
    return node_->type == model_node::kind::shape ? of_shape(*node_) : result_;
  }

private:
  [[nodiscard]] bool is_sum() const { return node_->type == model_node::kind::sum; }
  [[nodiscard]] bool is_untouched() const { return !overlap(node_->over, kept_) && !overlap(node_->over, *cuts_); }

  /// The node's observables that go, each with the windows to integrate over.
  [[nodiscard]] std::vector<observable> integrated(const model_node& node) const {
    std::vector<observable> axes;
    for (const observable& x : node.over)
      if (!has_name(kept_, x)) axes.push_back(has_name(*cuts_, x) ? (*cuts_)[index_of_name(*cuts_, x.name())] : x);
    return axes;
  }

  static expression by_quadrature(const factored& density, const std::vector<observable>& axes, double tolerance) {
    const scaled_integral integral = quadrature(density, axes, {windows_of(axes), tolerance});
    return integral.value * exp(integral.scale);
  }

  [[nodiscard]] expression of_shape(const model_node& shape) const {
    const std::vector<observable> axes = integrated(shape);
    if (axes.empty()) return density_of(shape).value();
    if (shape.log_integral) return exp(log_integral_over(shape, axes.front().windows()) - shape.log_norm);
    return by_quadrature(density_of(shape), axes, shape.tolerance);
  }

  const model_node* node_;
  std::vector<observable> kept_;
  const std::vector<observable>* cuts_;
  expression result_;              ///< of the children so far
  std::vector<observable> shared_; ///< of the present factor, with those that come after it
  std::size_t done_ = 0;
};

/// Observables named in `kept` stay. The others are integrated over the windows of their namesake in `cuts`, or
/// else over their own. Those that the model is conditional on stay too.
inline expression marginal(const model_node& model, std::vector<observable> kept,
                           const std::vector<observable>& cuts) {
  return run_nested(marginal_call{model, std::move(kept), cuts});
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
