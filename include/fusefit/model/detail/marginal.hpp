// A model's density with some observables integrated out.
#pragma once

#include <fusefit/model/detail/build.hpp>

#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

class marginal {
public:
  /// Observables named in `kept` stay. The others are integrated over the windows of their namesake in `cuts`, or
  /// else over their own. Those that the model is conditional on stay too.
  marginal(std::vector<observable> kept, std::vector<observable> cuts)
      : kept_(std::move(kept)), cuts_(std::move(cuts)) {}

  expression operator()(const model_node& node) const {
    if (!overlap(node.over, kept_) && !overlap(node.over, cuts_)) return node.total;
    if (node.type == model_node::kind::shape) return of_shape(node);
    if (node.type == model_node::kind::product) return of_product(node);
    expression sum = 0.0;
    for (std::size_t i = 0; i < node.children.size(); ++i) sum += node.weights[i] * (*this)(*node.children[i]);
    return sum;
  }

private:
  /// The node's observables that go, each with the windows to integrate over.
  [[nodiscard]] std::vector<observable> integrated(const model_node& node) const {
    std::vector<observable> axes;
    for (const observable& x : node.over)
      if (!has_name(kept_, x)) axes.push_back(has_name(cuts_, x) ? cuts_[index_of_name(cuts_, x.name())] : x);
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

  /// Last factor first: while those after it still depend on a factor's observables, they go under its integral.
  [[nodiscard]] expression of_product(const model_node& product) const {
    expression rest = 1.0;
    for (std::size_t i = product.children.size(); i-- > 0;) {
      const model_node& factor = *product.children[i];
      std::vector<observable> shared = integrated(factor);
      std::erase_if(shared,
                    [needed = observables_of({rest})](const observable& x) { return !has_name(needed, x); });
      marginal inner = *this;
      append(inner.kept_, shared);
      rest *= inner(factor);
      if (shared.empty()) continue;
      for (const expression& nested : nodes_of({rest}, op::survey))
        if (overlap(observables_of({nested}), shared))
          throw model_error(concat("integrating ", product.name, " over ", quoted_names(shared),
                                   " would take one quadrature inside another"));
      rest = by_quadrature({rest}, shared, 1e-8);
    }
    return rest;
  }

  std::vector<observable> kept_;
  std::vector<observable> cuts_;
};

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
