// A model's integral over each bin, as formulas for the rows of tables.
//
// Sums and independent products are integrated part by part. The parts that remain are *atoms*, and each has a
// formula for each bin of its own observables. Those are folded into one where they can be. Where they cannot, each
// is a quadrature that depends on a parameter. A fixed rule replaces those if the bins are many and narrow.
// Otherwise the cells are divided into *blocks*, one for each such bin.
#pragma once

#include <fusefit/binned/detail/fixed_rule.hpp>
#include <fusefit/binned/detail/formula_table.hpp>
#include <fusefit/binned/detail/template_errors.hpp>
#include <fusefit/data/detail/event_table.hpp>
#include <fusefit/model/detail/event_function.hpp>
#include <fusefit/model/detail/marginal.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Some cells, and one formula for their integrals.
struct bin_block {
  std::vector<std::size_t> cells;
  factored integral{};
  std::vector<requirement> needs{}; ///< that its quadratures succeed
};

/// The integral of an atom over a box.
inline factored integral_in_box(const model_node& atom, const std::vector<observable>& sides) {
  if (atom.type != model_node::kind::shape || atom.source || atom.sample) return {marginal(atom, {}, {sides})};
  if (atom.log_integral && sides.size() == 1)
    return {1.0, {flat_where_empty(log_integral_over(atom, sides.front().windows())), -atom.log_norm}};
  const auto [value, scale] = quadrature(atom.form, sides, {.axes = {}, .tolerance = atom.tolerance});
  return {value, {scale, -atom.log_norm}};
}

class bin_integrals {
public:
  bin_integrals(model_tree model, std::shared_ptr<const bin_table> data)
      : model_(std::move(model)), data_(std::move(data)) {
    check_observables();
    for (std::size_t a = 0; a < data_->axes.size(); ++a)
      columns_.emplace_back(concat("bin along axis ", a), 0, static_cast<double>(data_->inside[a].size()));
    for (std::vector waiting{model_.get()}; !waiting.empty();) {
      const model_node& part = *parts_.emplace_back(waiting.back());
      waiting.pop_back();
      if (is_atom(part))
        add_atom(part);
      else
        for (const model_tree& child : part.children) waiting.push_back(child.get());
    }
    std::map<std::size_t, std::vector<std::size_t>> cells_of_blocks;
    for (std::size_t cell = 0; cell < data_->cells(); ++cell)
      if (data_->is_inside(cell)) cells_of_blocks[number_among(unfolded_axes_, cell)].push_back(cell);
    for (auto& [number, cells] : cells_of_blocks) blocks_.push_back(block_of(std::move(cells)));
  }

  [[nodiscard]] const model_node& model() const { return *model_; }
  [[nodiscard]] const bin_table& data() const { return *data_; }
  [[nodiscard]] const std::vector<bin_block>& blocks() const { return blocks_; }
  /// That the fixed rules still suit.
  [[nodiscard]] const std::vector<claim>& claims() const { return claims_; }

  /// The number of a row's cell.
  [[nodiscard]] expression cell() const { return number_among(first_numbers(columns_.size())); }

  /// A table whose rows say which cells they are. Any `further` columns and the weights are left to be filled.
  [[nodiscard]] event_table table_of(const bin_block& block, const std::vector<observable>& further = {},
                                     bool weighted = false) const {
    std::vector<observable> all = columns_;
    append(all, further);
    event_table table{std::move(all), weighted};
    table.size = block.cells.size();
    for (std::size_t a = 0; a < columns_.size(); ++a) {
      table.owned[a].reserve(table.size);
      for (const std::size_t cell : block.cells)
        table.owned[a].push_back(static_cast<double>(data_->bin_of(cell, a)));
    }
    return table;
  }

  /// A value for each cell, which is 0 outside the range.
  [[nodiscard]] std::vector<double> at(const parameter_point& point) const {
    std::vector<expression> formulas;
    for (const bin_block& block : blocks_) formulas.push_back(block.integral.value());
    return values_of(formulas, point);
  }

  /// The same for a formula that has no quadrature.
  [[nodiscard]] std::vector<double> at(const parameter_point& point, const expression& formula) const {
    return values_of(std::vector(blocks_.size(), formula), point);
  }

private:
  // A quadrature keeps its own panels and programs, which take about a MiB.
  static constexpr std::size_t few_bins = 200;
  static constexpr std::size_t most_blocks = 2500;

  struct atom {
    std::vector<std::size_t> axes{};
    std::optional<factored> folded{};
    std::map<std::size_t, factored> by_bin{}; ///< if it is not folded
  };

  void check_observables() const {
    const std::vector<observable> binned = data_->observables();
    if (!model_->given.empty())
      throw model_error(
          concat(model_->name, " is conditional on ", quoted_names(model_->given),
                 ", which bins do not tell: multiply it by their density, and bin them or integrate them out"));
    const auto is_binned = [&](const observable& x) { return has_name(binned, x); };
    if (model_->over.size() != binned.size() || !std::ranges::all_of(model_->over, is_binned))
      throw data_error(concat("the model is a density in ", quoted_names(model_->over), ", but the bins are in ",
                              quoted_names(binned)));
    for (const observable& x : model_->over)
      if (const observable& kept = binned[index_of_name(binned, x.name())]; kept != x)
        throw data_error(concat("observable '", x.name(), "' has the range ", range_text(x), " in the model, but ",
                                range_text(kept), " in the binned data: use one observable for both"));
  }

  static bool is_atom(const model_node& part) {
    return part.type == model_node::kind::shape ||
           std::ranges::any_of(part.children, [](const model_tree& child) { return !child->given.empty(); });
  }

  /// Counts through the bins of some axes, as the cells do through those of all.
  [[nodiscard]] std::size_t number_among(const std::vector<std::size_t>& axes, std::size_t cell) const {
    std::size_t number = 0;
    for (const std::size_t a : axes) number = number * data_->inside[a].size() + data_->bin_of(cell, a);
    return number;
  }

  /// The same for a row.
  [[nodiscard]] expression number_among(const std::vector<std::size_t>& axes) const {
    expression number = 0.0;
    for (const std::size_t a : axes) number = number * columns_[a].max() + columns_[a];
    return number;
  }

  /// The observables of some axes, cut down to the bins of a number. None if those lie outside the range.
  [[nodiscard]] std::vector<observable> box_of(const std::vector<std::size_t>& axes, std::size_t number) const {
    std::vector<observable> sides;
    for (std::size_t i = axes.size(); i-- > 0; number /= data_->inside[axes[i]].size()) {
      const windows& parts = data_->inside[axes[i]][number % data_->inside[axes[i]].size()];
      if (parts.empty()) return {};
      sides.insert(sides.begin(), data_->axes[axes[i]].x.within(parts));
    }
    return sides;
  }

  void add_atom(const model_node& part) {
    const auto [place, is_new] = atoms_.try_emplace(&part);
    if (!is_new) return;
    atom& made = place->second;
    if (std::optional<template_shares> found = part.bins ? shares_of(*part.bins, *data_) : std::nullopt) {
      made.folded = {entry_of(share_table(std::move(found->shares)), cell())};
      return;
    }
    std::size_t count = 1;
    for (const observable& x : part.over)
      count *= data_->inside[made.axes.emplace_back(index_of_name(data_->observables(), x.name()))].size();
    made.folded = fold(part, made.axes, count);
    if (made.folded) return;
    std::vector<std::size_t> unfolded = unfolded_axes_;
    for (const std::size_t a : made.axes) enrol(unfolded, a);
    std::size_t blocks = 1;
    for (const std::size_t a : unfolded)
      blocks *= data_->inside[a].size() - static_cast<std::size_t>(std::ranges::count(data_->inside[a], windows{}));
    if (data_->cells() > few_bins && try_fixed_rule(part, made, blocks <= most_blocks ? 1e-8 : 1e-6)) return;
    if (blocks > most_blocks)
      throw model_error(
          concat(part.name,
                 " has no integral in closed form, and is not smooth across a bin at its declared values. "
                 "So each bin takes a quadrature, and there can be at most ",
                 most_blocks, " of those: use fewer bins, or an unbinned fit"));
    unfolded_axes_ = std::move(unfolded);
    for (std::size_t number = 0; number < count; ++number) {
      const std::vector<observable> sides = box_of(made.axes, number);
      if (sides.empty()) continue;
      made.by_bin[number] = integral_in_box(part, sides);
    }
  }

  bool try_fixed_rule(const model_node& part, atom& made, double tolerance) {
    const std::optional<fixed_rule> rule = fixed_rule::of(part, *data_, columns_);
    if (!rule || !(rule->error_at({parameters_of(arguments_of(part)), {}}) < tolerance)) return false;
    made.folded = rule->integral();
    claims_.push_back(rule->as_claim());
    return true;
  }

  [[nodiscard]] std::optional<factored> fold(const model_node& part, const std::vector<std::size_t>& axes,
                                             std::size_t count) const {
    const bool is_constant = parameters_of(arguments_of(part)).empty();
    const expression log_norm =
        is_constant ? parameter_point{{}, {}}.evaluate({part.log_norm}).front() : part.log_norm;
    model_node settled = part;
    settled.log_norm = log_norm;
    formula_table factors{count};
    formula_table exponents{count};
    for (std::size_t number = 0; number < count; ++number) {
      const std::vector<observable> sides = box_of(axes, number);
      if (sides.empty()) continue;
      factored integral = integral_in_box(settled, sides);
      if (is_constant && integral.value().root().has_survey) {
        const std::vector<double> found = parameter_point{{}, {}}.evaluate({integral.factor, integral.exponent()});
        integral = {found[0], {found[1]}};
      }
      if (has_own_quadrature(integral, log_norm) || !factors.add(number, integral.factor) ||
          !exponents.add(number, integral.exponent()))
        return std::nullopt;
    }
    const expression number = number_among(axes);
    return factored{factors.at(number), {exponents.at(number)}};
  }

  static bool has_own_quadrature(const factored& integral, const expression& log_norm) {
    const expression whole = integral.value();
    return whole.root().has_survey &&
           nodes_of({whole, log_norm}, op::survey).size() > nodes_of({log_norm}, op::survey).size();
  }

  [[nodiscard]] bin_block block_of(std::vector<std::size_t> cells) const {
    std::vector<factored> open; // of the parts whose parent is yet to come, from left to right
    model_node checks{.name = concat("the integral of ", model_->name, " over ", data_->name_of(cells.front())),
                      .tolerance = loosest_tolerance(*model_)};
    for (std::size_t i = parts_.size(); i-- > 0;) {
      const model_node& part = *parts_[i];
      if (const auto found = atoms_.find(&part); found != atoms_.end()) {
        const atom& known = found->second;
        open.push_back(known.folded ? *known.folded : known.by_bin.at(number_among(known.axes, cells.front())));
        if (!known.folded) need_quadratures(checks, open.back().value());
        continue;
      }
      std::vector<factored> children(open.end() - std::ssize(part.children), open.end());
      open.resize(open.size() - children.size());
      for (std::size_t k = 0; k < part.weights.size(); ++k) children[k].factor *= part.weights[k];
      open.push_back(part.type == model_node::kind::sum ? mixture_of(children) : product_of(children));
    }
    return {std::move(cells), open.back(), std::move(checks.needs)};
  }

  static factored product_of(const std::vector<factored>& factors) {
    factored product;
    for (const factored& each : factors) {
      product.factor *= each.factor;
      append(product.exponents, each.exponents);
    }
    return product;
  }

  /// From a formula for each block. They share one graph, so that what they have in common is done once.
  [[nodiscard]] std::vector<double> values_of(const std::vector<expression>& formulas,
                                              const parameter_point& point) const {
    model_graph g{point.parameters, {point.values}};
    std::vector<loop_body> bodies;
    std::vector<node_id> coefficients;
    for (const node_id root : g(formulas))
      append(coefficients, bodies.emplace_back(g.nodes(), std::array{root}).coefficients);
    scalar_program prepare{g.nodes(), coefficients};
    std::span<const double> prepared = prepare.run(point.values);
    std::vector<double> values(data_->cells());
    machine runner;
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      const event_table table = table_of(blocks_[b]);
      std::vector<const double*> columns;
      for (const observable& x : g.observables_of(bodies[b])) columns.push_back(table.owned[table.place(x)].data());
      const program loop = assemble(storing(bodies[b], evaluation::careful));
      std::vector<double> found(table.size);
      runner.load(loop, prepared.first(bodies[b].coefficients.size()));
      runner.map(columns, table.size, std::array{found.data()});
      prepared = prepared.subspan(bodies[b].coefficients.size());
      for (std::size_t row = 0; row < table.size; ++row) values[blocks_[b].cells[row]] = found[row];
    }
    return values;
  }

  model_tree model_;
  std::shared_ptr<const bin_table> data_;
  std::vector<observable> columns_;      ///< a row's bin along each axis
  std::vector<const model_node*> parts_; ///< down to the atoms: parents first, and children from right to left
  std::map<const model_node*, atom> atoms_;
  std::vector<std::size_t> unfolded_axes_;
  std::vector<claim> claims_;
  std::vector<bin_block> blocks_;
};

} // namespace fusefit::detail
