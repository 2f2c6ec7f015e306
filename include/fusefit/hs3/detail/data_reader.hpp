// The data of a file, as datasets and histograms.
#pragma once

#include <fusefit/binned/binned_data.hpp>
#include <fusefit/hs3/detail/variables.hpp>
#include <fusefit/io/detail/reading.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// One of the three, or else the parts that ROOT has split some data into.
struct sample {
  node at;
  std::optional<dataset> events{};
  std::optional<binned_data> bins{};
  std::optional<double> lone_value{};
  std::map<std::string, const sample*> by_label{};

  [[nodiscard]] std::vector<observable> observables() const {
    return events ? events->observables() : (bins ? bins->table()->observables() : std::vector<observable>{});
  }
};

inline dataset events_from(const node& at, const variables& known) {
  at.allow({"type axes entries weights"});
  std::vector<observable> columns;
  for (const node& axis : axes_of(at)) columns.push_back(known.along(axis));
  event_table table{columns, at.has("weights")};
  const node entries = at["entries"];
  const std::vector<double> weights = table.weighted ? at["weights"].numbers() : std::vector<double>{};
  if (table.weighted && weights.size() != entries.size())
    at.fail("there are ", entries.size(), " entries, but ", weights.size(), " weights");

  const std::vector<std::string> names = column_names(columns, {}, table.weighted ? "weights" : "");
  std::vector<double> row(names.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const json& cells = entries.raw()[i];
    if (!cells.is_array() || cells.size() != columns.size())
      entries.item(i).fail("expected a list with a value for each of the ", columns.size(), " axes");
    for (std::size_t c = 0; c < columns.size(); ++c)
      if (cells[c].is_string() && is_category(columns[c]))
        row[c] = state_named(columns[c], cells[c].get_ref<const std::string&>(),
                             [&] { return concat("entry ", i, ": "); });
      else
        row[c] = cells[c].is_number() ? cells[c].get<double>() : entries.item(i).item(c).number();
    if (table.weighted) row.back() = weights[i];
    add_checked_row(table, row, names, [&] { return concat("entry ", i); });
  }
  return dataset{std::move(table)};
}

/// The squares of the errors of some bins.
inline std::vector<double> variances_from(const node& uncertainty) {
  uncertainty.allow({"type sigma correlation"});
  if (uncertainty["type"].text() != "gaussian_uncertainty")
    uncertainty["type"].fail("fusefit reads only the type 'gaussian_uncertainty'");
  if (const std::optional<node> correlation = uncertainty.find("correlation");
      correlation && correlation->raw() != 0)
    correlation->fail("fusefit cannot fit bins that are correlated");
  std::vector<double> variances = uncertainty["sigma"].numbers();
  for (double& sigma : variances) sigma *= std::abs(sigma);
  return variances;
}

inline binned_data bins_from(const node& at, const variables& known) {
  at.allow({"type axes contents uncertainty"});
  std::vector<binning> axes;
  for (const node& axis : axes_of(at)) {
    if (axis.has("categories")) axis.fail("fusefit cannot bin a category: give each of its states data of its own");
    axes.emplace_back(known.along(axis), edges_of(axis));
  }
  const std::vector<double> contents = at["contents"].numbers();
  return at.has("uncertainty") ? binned_data{axes, contents, variances_from(at["uncertainty"])}
                               : binned_data{axes, contents};
}

/// With an axis, it is one event.
inline sample point_from(const node& at, const variables& known) {
  at.allow({"type axes value"});
  const std::vector<node> axes = axes_of(at);
  if (axes.empty()) return {.at = at, .lone_value = at["value"].number()};
  if (axes.size() > 1) at.fail("a point has one axis");
  return {at, dataset{{known.along(axes.front()), std::vector{at["value"].number()}}}};
}

inline sample sample_from(const node& at, const variables& known) {
  const std::string type = at["type"].text();
  if (type == "unbinned") return {at, events_from(at, known)};
  if (type == "binned") return {.at = at, .bins = bins_from(at, known)};
  if (type == "point") return point_from(at, known);
  at.fail("the type ", excerpt(type), " is not one that fusefit reads");
}

/// The events of all parts, with the category as one more column.
inline dataset joined_events(const sample& whole, const variables& known) {
  const observable by = as_observable(*known.value_of(whole.at["index_cat"].text(), whole.at));
  if (whole.by_label.empty()) whole.at.fail("it has no parts");
  const std::vector<observable> shared = whole.by_label.begin()->second->observables();
  std::vector<observable> columns = shared;
  columns.push_back(by);
  event_table table{columns, std::ranges::any_of(whole.by_label, [](const auto& part) {
                      return part.second->events && part.second->events->weighted();
                    })};
  for (const auto& [label, part] : whole.by_label) {
    if (!part->events || part->observables() != shared)
      whole.at.fail("its parts are binned or differ in their axes, so they make no one dataset: ask for each, or "
                    "for their likelihood");
    const event_table& from = part->events->table();
    std::vector<double> row(columns.size() + 1, 1.0);
    row[shared.size()] = value_of_state(by, label);
    for (std::size_t i = 0; i < from.size; ++i) {
      for (std::size_t c = 0; c < shared.size(); ++c) row[c] = from.columns[c][i];
      if (from.weighted) row.back() = from.columns.back()[i];
      table.add_row(row);
    }
    table.dropped += from.dropped;
  }
  return dataset{std::move(table)};
}

class samples {
public:
  samples(const document& file, const variables& known) {
    for (const node& at : file.top().named_items("data"))
      all_.emplace(at.name(), at.blaming([&] { return sample_from(at, known); }));
    for (const auto& [name, at] : file.root_internal("combined_datasets")) {
      sample whole{at};
      for (const node& label : at["labels"].items())
        whole.by_label[label.text()] = &named(concat(name, '_', label.text()), label);
      if (!all_.emplace(name, whole).second) at.fail("the name is repeated");
    }
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> list;
    for (const auto& each : all_) list.push_back(each.first);
    return list;
  }

  [[nodiscard]] const sample& named(const std::string& name, const node& asker) const {
    const auto found = all_.find(name);
    if (found == all_.end()) asker.fail(is_not_among("data", name, names()));
    return found->second;
  }

private:
  std::map<std::string, sample> all_;
};

} // namespace fusefit::detail::hs3
