#pragma once

#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/detail/integrate/integral_plan.hpp>
#include <fusefit/detail/integrate/tabulation.hpp>
#include <fusefit/model/detail/observables.hpp>
#include <fusefit/model/detail/states.hpp>

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The parameters' values for which the ways to do a model's integrals are picked.
struct planned_point {
  std::vector<double> values{}; ///< the declared ones, if empty
  std::vector<bool> held{};     ///< those that will never have another, and so enter the graph as constants
  bool is_checked = false;      ///< whether an integral's scale is `needs_new_plan` where its way no longer suits
};

/// What a `tabulated` expression stands for. Each graph that it enters gets tables of its own.
struct table_recipe : polymorphic {
  [[nodiscard]] virtual std::shared_ptr<table_source>
  tables(const region& over, const std::vector<parameter>& parameters, const planned_point& at) const = 0;
};

/// A graph whose inputs are parameters, and whose columns are observables, numbered as they turn up. Each integral
/// is planned as it is entered.
class model_graph {
public:
  explicit model_graph(std::vector<parameter> parameters, planned_point at = {})
      : parameters_(std::move(parameters)), at_(std::move(at)) {
    for (const parameter& p : parameters_) places_.enrol(&p.root());
    if (at_.values.empty()) at_.values = values_of(parameters_);
    at_.held.resize(parameters_.size());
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

  /// For the value of a requirement. A survey's scale may differ between events, but whether it is finite does not.
  node_id checked(const expression& e) {
    const node_id id = import_(e);
    return e.root().code == op::survey ? planned_.at(&e.root()).fault : id;
  }

  [[nodiscard]] graph& nodes() { return nodes_; }
  [[nodiscard]] const graph& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<parameter>& parameters() const { return parameters_; }
  [[nodiscard]] const planned_point& planned_for() const { return at_; }

  /// A line for each integral, which says how it is done.
  [[nodiscard]] const std::vector<std::string>& ways() const { return ways_; }

  /// The observable behind each column of a loop that was cut from this graph.
  [[nodiscard]] std::vector<observable> observables_of(const loop_body& body) const {
    std::vector<observable> list;
    list.reserve(body.columns.size());
    for (const std::size_t column : body.columns) list.push_back(observables_[column]);
    return list;
  }

private:
  /// Until its integral is planned, a dummy variable is a column too. They are numbered from here.
  static constexpr std::size_t first_dummy = std::size_t{1} << 31U;

  /// A dummy that does not say whose it is belongs to the nearest integral.
  struct dummy {
    const region* owner = nullptr;
    std::size_t axis = 0;
  };

  /// What a survey's plan gives besides its scale.
  struct planned {
    node_id integral = zero_node;
    node_id fault = zero_node;
  };

  std::size_t column_of(const dummy& variable) {
    const auto [place, is_new] = dummy_places_.try_emplace({variable.owner, variable.axis}, dummies_.size());
    if (is_new) dummies_.push_back(variable);
    return first_dummy + place->second;
  }

  node_id bind(const expression& leaf) {
    const term& t = leaf.root();
    if (t.code == op::observable) return nodes_.leaf(op::column, enrol(observables_, as_observable(leaf)));
    if (t.code == op::dummy)
      return nodes_.leaf(op::column, column_of({t.attached.over.get(), static_cast<std::size_t>(t.number)}));
    const std::size_t found = places_.find(&t);
    const std::size_t place = found < places_.size() ? found : place_of(parameters_, as_parameter(leaf));
    return at_.held[place] ? nodes_.constant(at_.values[place]) : nodes_.leaf(op::input, place);
  }

  node_id enter_integral(const term& t, const std::array<node_id, 3>& operands) {
    if (t.code == op::survey) return plan(t, operands[0], operands[1]);
    if (t.code == op::tabulated) return tabulate(t, operands[1]);
    return t.code == op::integral ? planned_.at(&t.operands[1].root()).integral : no_node;
  }

  /// An argument that is computed may leave the tables' range, and the function is NaN there.
  node_id tabulate(const term& t, node_id x) {
    graph& g = nodes_;
    std::shared_ptr<const region>& filled = tabulated_[t.attached.over.get()];
    if (!filled) {
      const region& over = *t.attached.over;
      filled =
          std::make_shared<const region>(region{.axes = {}, .tables = over.recipe->tables(over, parameters_, at_)});
      enrol(ways_, concat(over.subject, ": tabulated in each call, to a relative accuracy of ", over.tolerance));
    }
    const node_id value = tabulated_at(g, filled, x);
    if (g[x].code == op::column) return value;
    const interval range = filled->tables->range();
    const node_id distance = g.make(op::abs, g.subtract(x, g.constant(range.middle())));
    const node_id is_inside = g.make(op::less, distance, g.constant((0.5 + 1e-9) * range.width()));
    return g.make(op::select, is_inside, value, g.constant(not_a_number));
  }

  /// One for all integrals over a sample, so that they share its passes.
  std::shared_ptr<const region> region_of(const std::shared_ptr<const sample_points>& sample) {
    if (!sample) return nullptr;
    std::shared_ptr<const region>& known = samples_[sample->table.get()];
    if (!known) known = std::make_shared<const region>(region{.axes = {}, .sample = sample});
    return known;
  }

  void add_condition(integral_problem& problem, std::size_t column) const {
    if (column < first_dummy) {
      problem.conditions.push_back(observables_[column].name());
      problem.ranges.push_back(span_of(observables_[column]));
      problem.states.push_back(is_category(observables_[column]) ? observables_[column].windows() : windows{});
      return;
    }
    const auto [owner, axis] = dummies_[column - first_dummy];
    problem.conditions.push_back(owner->names[axis]);
    problem.ranges.push_back(span_of(owner->axes[axis]));
    problem.states.emplace_back();
  }

  /// Returns the scale.
  node_id plan(const term& survey, node_id factor, node_id exponent) {
    const region& over = *survey.attached.over;
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < over.axes.size(); ++axis)
      axes.push_back(column_of({over.names.empty() ? nullptr : &over, axis}));
    loop_body body{nodes_, std::array{factor, exponent}, axes};
    integral_problem problem{.factor = body.roots[0],
                             .exponent = body.roots[1],
                             .over = &over,
                             .sample = region_of(over.sample),
                             .inputs = body.coefficients.size(),
                             .is_checked = at_.is_checked};
    for (const std::size_t column : std::span{body.columns}.subspan(axes.size())) add_condition(problem, column);
    problem.values = [&] {
      scalar_program once{nodes_, body.coefficients};
      const std::span<const double> found = once.run(at_.values);
      return std::vector<double>(found.begin(), found.end());
    };
    const integral_plan way{body.nodes, std::move(problem)};
    if (!over.subject.empty()) enrol(ways_, concat(over.subject, ": ", way.describe()));

    copier back{body.nodes, nodes_, [&](node_id id) {
                  const node& n = body.nodes[id];
                  if (n.code == op::column) return nodes_.leaf(op::column, body.columns[n.datum]);
                  return n.code == op::input ? body.coefficients[n.datum] : no_node;
                }};
    return keep(survey, {back(way.value().factor), back(way.value().exponent), one_node, back(way.value().fault)});
  }

  node_id keep(const term& survey, const integral_value& found) {
    graph& g = nodes_;
    planned_[&survey] = {g.multiply(found.factor, g.make(op::unit, found.exponent)), found.fault};
    return g.make(op::frozen, first_fault(g, found.fault, found.exponent));
  }

  std::vector<parameter> parameters_;
  planned_point at_;
  numbering places_; ///< of the parameters
  std::vector<observable> observables_;
  std::vector<dummy> dummies_;
  std::map<std::pair<const region*, std::size_t>, std::size_t> dummy_places_;
  std::map<const term*, planned> planned_; ///< by survey
  std::map<const void*, std::shared_ptr<const region>> samples_;
  std::map<const region*, std::shared_ptr<const region>> tabulated_; ///< by the region that has the recipe
  std::vector<std::string> ways_;
  graph nodes_;
  importer import_{
      nodes_, [this](const expression& leaf) { return bind(leaf); },
      [this](const term& t, const std::array<node_id, 3>& operands) { return enter_integral(t, operands); }};
};

} // namespace fusefit::detail
