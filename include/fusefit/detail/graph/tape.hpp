// A graph's nodes as a list of steps, evaluated one double at a time.
#pragma once

#include <fusefit/detail/graph/graph.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusefit::detail {

/// Immutable, so threads can share it; each brings its own values. Surveys and integrals have no step: whoever
/// owns the tape fills in their values.
class tape {
public:
  struct step {
    op code = op::add;
    std::uint32_t result = 0;
    std::array<std::uint32_t, 3> operands{};
    const lookup_table* values = nullptr;
  };

  struct source {
    std::uint32_t place = 0;
    std::size_t number = 0;
  };

  tape() = default;

  tape(const graph& g, std::span<const node_id> roots)
      : nodes_(g.needed(roots, [](const node& n) { return is_quadrature(n.code); })) {
    initial_.resize(nodes_.size());
    steps_.reserve(nodes_.size());
    std::vector<std::uint32_t> places(g.size());
    for (std::uint32_t here = 0; here < nodes_.size(); ++here) {
      const node& n = g[nodes_[here]];
      places[nodes_[here]] = here;
      if (n.code == op::constant) initial_[here] = n.number();
      if (n.code == op::input) inputs_.push_back({here, n.datum});
      if (n.code == op::column) columns_.push_back({here, n.datum});
      if (!is_computed(facts_of(n.code))) continue;
      steps_.push_back({n.code, here, {places[n.operands[0]], places[n.operands[1]], places[n.operands[2]]}});
      if (is_lookup(n.code)) steps_.back().values = tables_.emplace_back(g.attached(nodes_[here]).table).get();
    }
    for (const node_id root : roots) outputs_.push_back(places[root]);
  }

  /// A fresh set of values, with the constants in place.
  [[nodiscard]] const std::vector<double>& initial() const { return initial_; }
  [[nodiscard]] const std::vector<step>& steps() const { return steps_; }
  [[nodiscard]] const std::vector<source>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<source>& columns() const { return columns_; }
  /// Where the roots are among the values.
  [[nodiscard]] const std::vector<std::uint32_t>& outputs() const { return outputs_; }

  /// Where a node that the tape needs is among the values.
  [[nodiscard]] std::uint32_t place(node_id id) const {
    return static_cast<std::uint32_t>(std::lower_bound(nodes_.begin(), nodes_.end(), id) - nodes_.begin());
  }

  void set_inputs(std::span<double> values, std::span<const double> inputs) const {
    for (const source& input : inputs_) values[input.place] = inputs[input.number];
  }

  void set_event(std::span<double> values, std::span<const double* const> columns, std::size_t event) const {
    for (const source& column : columns_) values[column.place] = columns[column.number][event];
  }

  [[gnu::noinline]] void run(std::span<double> values) const {
    for (const step& s : steps_) {
      const double a = values[s.operands[0]];
      const double b = values[s.operands[1]];
      double& result = values[s.result];
      // The commonest operations are spared a call.
      if (s.code == op::multiply)
        result = a * b;
      else if (s.code == op::add)
        result = a + b;
      else
        result = apply(s.code, a, b, values[s.operands[2]], s.values);
    }
  }

  void read(std::span<const double> values, std::span<double> results) const {
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = values[outputs_[i]];
  }

private:
  std::vector<node_id> nodes_;
  std::vector<double> initial_;
  std::vector<step> steps_;
  std::vector<source> inputs_;
  std::vector<source> columns_;
  std::vector<std::uint32_t> outputs_;
  std::vector<std::shared_ptr<const lookup_table>> tables_;
};

/// Some formulas of a graph's inputs and columns, one point at a time.
class point_function {
public:
  point_function(const graph& g, std::span<const node_id> roots) : tape_(g, roots), values_(tape_.initial()) {}

  void set_inputs(std::span<const double> inputs) { tape_.set_inputs(values_, inputs); }

  /// The first formula. `row` has a value for each column.
  double operator()(std::span<const double> row) {
    for (const auto [place, number] : tape_.columns()) values_[place] = row[number];
    tape_.run(values_);
    return result(0);
  }

  /// Any of them, at the last point.
  [[nodiscard]] double result(std::size_t formula) const { return values_[tape_.outputs()[formula]]; }

private:
  tape tape_;
  std::vector<double> values_;
};

} // namespace fusefit::detail
