// The variables and functions of a file as expressions.
#pragma once

#include <fusefit/hs3/detail/interpolating_spline.hpp>
#include <fusefit/hs3/detail/operations.hpp>
#include <fusefit/hs3/detail/source.hpp>
#include <fusefit/shapes/detail/edges.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// Σ c_k x^k.
inline expression power_series(const std::vector<expression>& c, const expression& x) {
  return c.empty() ? 0.0 : horner(c, x);
}

/// Some terms joined by an operator, or `otherwise` if there are none.
template <std::invocable<expression, expression> Join>
expression folded(const std::vector<expression>& terms, double otherwise, Join join) {
  expression all = terms.empty() ? otherwise : terms.front();
  for (std::size_t i = 1; i < terms.size(); ++i) all = join(all, terms[i]);
  return all;
}

inline expression summed(const std::vector<expression>& terms) { return folded(terms, 0.0, std::plus{}); }

/// Builds each function once. Some names may be *bound* to other meanings than the file gives them, as an
/// observable is to the range that it has in some data.
class scope {
public:
  using bindings = std::map<std::string, expression>;

  /// The source must outlive it.
  explicit scope(const source& from, bindings bound = {}) : from_(&from), bound_(std::move(bound)) {}

  [[nodiscard]] const source& from() const { return *from_; }

  /// Another scope, in which one more name is bound.
  [[nodiscard]] scope with(const std::string& name, const expression& meaning) const {
    bindings more = bound_;
    more.insert_or_assign(name, meaning);
    return scope{*from_, std::move(more)};
  }

  /// Empty if no function or variable has the name.
  std::optional<expression> find(const std::string& name, const node& asker) {
    if (const auto found = bound_.find(name); found != bound_.end()) return found->second;
    const entry* const function = from_->file.find(name);
    if (function == nullptr || !function->is_function()) return from_->known.value_of(name, asker);
    in_order_of_need(
        *function, [&](const entry& e) { return built_.contains(&e); },
        [&](const entry& e) { built_.emplace(&e, e.at.blaming([&] { return build_function(e); })); });
    return built_.at(function);
  }

  /// A variable, a function, or a number that is spelt out.
  expression named(const std::string& name, const node& asker) {
    if (const std::optional<expression> found = find(name, asker)) return *found;
    if (const std::optional<double> number = number_in_text(name)) return *number;
    asker.fail("nothing is named ", excerpt(name));
  }

  /// A number, or the name of a variable or function.
  expression value(const node& at) { return at.raw().is_number() ? at.number() : named(at.text(), at); }

  /// One of those, or a list.
  std::vector<expression> values(const node& at) {
    std::vector<expression> all;
    for (const node& item : at.one_or_more()) all.push_back(value(item));
    return all;
  }

  /// The same for a key that may be absent.
  std::vector<expression> values(const node& owner, std::string_view key) {
    return owner.has(key) ? values(owner[key]) : std::vector<expression>{};
  }

  observable axis(const node& at) {
    const expression x = value(at);
    if (!x.root().observable)
      at.fail(
          "it must be an observable, but no data have it as an axis: name it among the observables of the options");
    return as_observable(x);
  }

  std::vector<observable> axes(const node& at) {
    std::vector<observable> all;
    for (const node& item : at.one_or_more()) all.push_back(axis(item));
    return all;
  }

  expression formula(const node& text) {
    return parse_in({[&](std::string_view name) { return find(std::string{name}, text); }}, text.text());
  }

  /// Σ c f. As in RooFit, one coefficient too few leaves the last function what is left of 1.
  expression weighted_sum(const node& at) {
    const std::vector<expression> terms = values(at["samples"]);
    std::vector<expression> weights = values(at["coefficients"]);
    if (weights.size() + 1 == terms.size()) weights.push_back(1 - summed(weights));
    if (weights.size() != terms.size())
      at.fail(terms.size(), " samples do not go with ", weights.size(), " coefficients");
    for (std::size_t i = 0; i < terms.size(); ++i) weights[i] *= terms[i];
    return summed(weights);
  }

  /// The axes of a template. RooFit's is 0 beyond its edges, where ours would not be, so those must cover the
  /// range.
  std::vector<binning> bins_of(const node& data) {
    data.allow({"type axes contents"});
    std::vector<binning> all;
    for (const node& each : axes_of(data)) {
      const auto& [x, edges] = all.emplace_back(axis(each["name"]), edges_of(each));
      if (const std::string fault = fault_of_edges(edges, "edge", x); !fault.empty()) each.fail(fault);
    }
    if (all.empty()) data.fail("it has no axes");
    return all;
  }

private:
  expression build_function(const entry& of) {
    const node& at = of.at;
    if (of.is("sum")) return summed(values(at["summands"]));
    if (of.is("product")) return folded(values(at["factors"]), 1.0, std::multiplies{});
    if (of.is("polynomial")) return power_series(values(at["coefficients"]), value(at["x"]));
    if (of.is("weighted_sum")) return weighted_sum(at);
    if (of.is("histogram")) return content_of(at["data"]);
    if (of.is("spline")) return interpolating_spline(at, value(at["x"]));
    if (of.is("fusefit_operation")) return operation(at);
    const expression plain = formula(at["expression"]);
    return at.has("fusefit_marker") ? record(one_of(markers, at["fusefit_marker"]), plain) : plain;
  }

  expression content_of(const node& data) {
    lookup_table contents = data["contents"].numbers();
    expression cell = 0.0;
    double cells = 1;
    for (const auto& [x, edges] : bins_of(data)) {
      const auto bins = static_cast<double>(edges.size() - 1);
      cell = cell * bins + bin_of(share_table(edges), x);
      cells *= bins;
    }
    if (cells != static_cast<double>(contents.size()))
      data.fail("there are ", cells, " bins, but ", contents.size(), " contents");
    return entry_of(share_table(std::move(contents)), cell);
  }

  static op one_of(std::span<const op> codes, const node& name) {
    for (const op code : codes)
      if (facts_of(code).name == name.text()) return code;
    name.fail("there is no operation ", excerpt(name.text()));
  }

  expression operation(const node& at) {
    const op code = one_of(extra_operations, at["operation"]);
    const std::vector<expression> operands = values(at["operands"]);
    if (operands.size() != arity(code)) at.fail("it takes ", arity(code), " operands, not ", operands.size());

    lookup_table table = at["table"].numbers();
    if (code == op::bin ? table.size() < 2 || !std::ranges::is_sorted(table) : table.empty())
      at["table"].fail("it is too short, or has edges that do not rise");
    return record(code, operands, {share_table(std::move(table))});
  }

  const source* from_;
  bindings bound_;
  std::unordered_map<const entry*, expression> built_;
};

} // namespace fusefit::detail::hs3
