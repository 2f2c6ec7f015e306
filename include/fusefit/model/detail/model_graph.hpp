#pragma once

#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/model/detail/observables.hpp>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A graph whose inputs are parameters, and whose columns are observables, numbered as they turn up.
class model_graph {
public:
  explicit model_graph(std::vector<parameter> parameters) : parameters_(std::move(parameters)) {
    for (const parameter& p : parameters_) places_.enrol(&p.root());
  }
  model_graph(const model_graph&) = delete;
  model_graph(model_graph&&) = delete;
  model_graph& operator=(const model_graph&) = delete;
  model_graph& operator=(model_graph&&) = delete;
  ~model_graph() = default;

  node_id operator()(const expression& e) { return import_(e); }

  std::vector<node_id> operator()(const std::vector<expression>& formulas) {
    std::vector<node_id> ids;
    ids.reserve(formulas.size());
    for (const expression& e : formulas) ids.push_back(import_(e));
    return ids;
  }

  [[nodiscard]] graph& nodes() { return nodes_; }
  [[nodiscard]] const graph& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<parameter>& parameters() const { return parameters_; }

  /// The observable behind each column of a loop that was cut from this graph.
  [[nodiscard]] std::vector<observable> observables_of(const loop_body& body) const {
    std::vector<observable> list;
    list.reserve(body.columns.size());
    for (const std::size_t column : body.columns) list.push_back(observables_[column]);
    return list;
  }

private:
  node_id bind(const expression& leaf) {
    if (leaf.root().code == op::observable)
      return nodes_.leaf(op::column, enrol(observables_, as_observable(leaf)));
    const std::size_t place = places_.find(&leaf.root());
    return nodes_.leaf(op::input, place < places_.size() ? place : place_of(parameters_, as_parameter(leaf)));
  }

  std::vector<parameter> parameters_;
  numbering places_; ///< of those
  std::vector<observable> observables_;
  graph nodes_;
  importer import_{nodes_, [this](const expression& leaf) { return bind(leaf); }};
};

} // namespace fusefit::detail
