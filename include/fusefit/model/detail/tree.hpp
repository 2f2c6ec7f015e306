// A model after lowering: what likelihoods, generators and plots read.
#pragma once

#include <fusefit/model/detail/declaration.hpp>
#include <fusefit/model/detail/factored.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct bin_table;
struct parameter_point;

/// What the NLL takes on trust, since checking it costs too much for each call. A fit checks it at its minimum. It
/// says how it is false at a point, or gives an empty text.
using claim = std::function<std::string(const parameter_point&)>;

struct model_node {
  enum class kind : std::uint8_t { shape, product, sum };

  kind type = kind::shape;
  std::string name{};
  std::string label{};             ///< the user's name for it in plots, if any
  std::vector<observable> over{};  ///< the density is normalised over these
  std::vector<observable> given{}; ///< and conditional on these
  bool extended = false;
  bool may_be_negative = false;
  bool has_sample = false; ///< some shape below it is normalised on one
  expression total = 1.0;  ///< the density's integral: the yield, if it is extended

  /// Of all below it, in the order in which they were written. A sum leaves that to its weights and children.
  std::vector<expression> arguments{};

  // A product's children come after those that they are conditional on. A sum has a weight for each child.
  child_list<model_tree> children{};
  std::vector<expression> weights{};
  bool is_unfinished = false; ///< a sum whose children's terms have yet to be made its own: see finished()

  // A shape's density is `form * exp(-log_norm)`. Without a formula for the integral that is done numerically: as a
  // mean over the sample if there is one, and else by quadrature.
  factored form{};
  integral_formula log_integral{}; ///< along the first observable. Any others are categories, and summed over.
  std::shared_ptr<const sample_points> sample{};
  double tolerance = default_tolerance;
  expression log_norm = 0.0;
  std::vector<requirement> needs{};
  std::size_t needs_of_form = 0; ///< the first so many; the others come from the normalisation
  std::vector<claim> claims{};

  /// What a shape is left of, if observables were integrated out. Its own integrals are best taken of that.
  model_tree source{};

  /// The bins of a template that knows its own statistical errors.
  std::shared_ptr<const bin_table> bins{};

  /// The same density in a form that is quicker to draw from, if the shape has one.
  model_tree drawn_as{};

  // A shape that is a coherent sum, perhaps times other factors, has its terms, and its form for any other
  // intensity.
  std::vector<named_amplitude> amplitudes{};
  std::function<factored(const expression& intensity)> form_for{};

  /// A simultaneous model has a category, and a model for each of that one's windows. It is also their sum.
  std::optional<observable> splitter{};
  std::vector<model_tree> by_state{};

  [[nodiscard]] bool has_costly_norm() const { return is_numerical() || log_norm.root().has_observable; }
  [[nodiscard]] bool is_numerical() const { return type == kind::shape && !log_integral; }

  [[nodiscard]] std::vector<observable> observables() const {
    std::vector<observable> all = over;
    append(all, given);
    return all;
  }
};

/// A node and all below it: parents first, and children from left to right.
[[gnu::noinline]] inline std::vector<const model_node*> parts_of(const model_node& root) {
  std::vector<const model_node*> parts;
  for (std::vector waiting{&root}; !waiting.empty();) {
    const model_node& part = *parts.emplace_back(waiting.back());
    waiting.pop_back();
    for (std::size_t i = part.children.size(); i-- > 0;) waiting.push_back(part.children[i].get());
  }
  return parts;
}

/// The shape that normalises one of a node's observables on a sample; null if that is done otherwise. All terms of
/// a sum agree on the sample.
inline const model_node* sampled_shape_of(const model_node& root, const observable& x) {
  const model_node* node = &root;
  while (node->has_sample && has_name(node->over, x)) {
    if (node->type == model_node::kind::shape) return node;
    std::size_t i = 0;
    while (!has_name(node->children[i]->over, x)) ++i;
    node = node->children[i].get();
  }
  return nullptr;
}

/// The values of an observable in a sample that has it.
inline const double* column_of_sample(const sample_points& sample, const observable& x) {
  return sample.columns[index_of(sample.names, x.name())];
}

inline std::vector<requirement> needs_of(const model_node& root) {
  std::vector<requirement> needs;
  for (const model_node* part : parts_of(root)) append(needs, part->needs);
  return needs;
}

inline double loosest_tolerance(const model_node& root) {
  double tolerance = 0;
  for (const model_node* part : parts_of(root)) tolerance = max(tolerance, part->tolerance);
  return tolerance;
}

inline std::vector<claim> claims_of(const model_node& root) {
  std::vector<claim> claims;
  for (const model_node* part : parts_of(root)) append(claims, part->claims);
  return claims;
}

/// The arguments, yields and fractions, in the order in which they were written.
[[gnu::noinline]] inline std::vector<expression> arguments_of(const model_node& root) {
  struct weighted {
    const expression* weight;
    const model_node* node;
  };
  std::vector<expression> arguments;
  for (std::vector<weighted> waiting{{nullptr, &root}}; !waiting.empty();) {
    const auto [weight, node] = waiting.back();
    waiting.pop_back();
    if (weight != nullptr) arguments.push_back(*weight);
    append(arguments, node->arguments);
    if (!node->arguments.empty()) continue;
    for (std::size_t i = node->weights.size(); i-- > 0;)
      waiting.push_back({&node->weights[i], node->children[i].get()});
  }
  return arguments;
}

inline bool is_blinded(const model_node& root) { return is_blinded(arguments_of(root)); }

} // namespace fusefit::detail
