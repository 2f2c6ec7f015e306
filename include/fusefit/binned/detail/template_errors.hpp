// The statistical errors of a model's templates, in the bins of some data.
#pragma once

#include <fusefit/binned/detail/bin_table.hpp>
#include <fusefit/model/detail/tree.hpp>
#include <fusefit/templates/detail/grid_axis.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The share of a template in each cell of the data, and the variance of that share.
struct template_shares {
  lookup_table shares;
  lookup_table variances;
};

/// For each of a template's bins along an axis, the data's bin that holds it. Nothing if one reaches into two.
inline std::optional<std::vector<std::size_t>> bins_around(const bin_table& simulated, std::size_t axis,
                                                           const std::vector<double>& edges) {
  std::vector<std::size_t> around;
  for (std::size_t bin = 0; bin < simulated.inside[axis].size(); ++bin) {
    const interval own = simulated.edges_of(bin, axis);
    const double margin = same_edge * own.width();
    around.push_back(find_bin(edges, own.lo + margin));
    if (!simulated.inside[axis][bin].empty() && find_bin(edges, own.hi - margin) != around.back())
      return std::nullopt;
  }
  return around;
}

/// Nothing unless each of the template's cells lies in one of the data's. Their errors would else be correlated.
inline std::optional<template_shares> shares_of(const bin_table& simulated, const bin_table& data) {
  if (simulated.axes.size() != data.axes.size()) return std::nullopt;
  std::vector<std::size_t> cells(simulated.cells());
  for (const auto& [x, edges] : data.axes) {
    const std::size_t axis = index_of_name(simulated.observables(), x.name());
    const std::optional<std::vector<std::size_t>> around = bins_around(simulated, axis, edges);
    if (!around) return std::nullopt;
    for (std::size_t own = 0; own < cells.size(); ++own)
      cells[own] = cells[own] * (edges.size() - 1) + (*around)[simulated.bin_of(own, axis)];
  }
  const double total = std::accumulate(simulated.contents.begin(), simulated.contents.end(), 0.0);
  template_shares found{lookup_table(data.cells()), lookup_table(data.cells())};
  for (std::size_t own = 0; own < cells.size(); ++own) {
    found.shares[cells[own]] += simulated.contents[own] / total;
    found.variances[cells[own]] += simulated.variances[own] / total / total;
  }
  return found;
}

/// Those with errors, each as often as it is used.
inline std::size_t templates_in(const declaration& root) {
  std::size_t count = 0;
  for (std::vector waiting{&root}; !waiting.empty();) {
    const declaration& part = *waiting.back();
    waiting.pop_back();
    count += part.type == declaration::kind::function && part.name == template_with_errors ? 1U : 0U;
    for (const auto& child : part.children) waiting.push_back(child.get());
  }
  return count;
}

/// The variance that the templates give to the model's integral over a cell.
struct template_variance {
  expression in_cell = 0.0;
  std::size_t templates = 0;          ///< each as often as it is used
  const model_node* misfit = nullptr; ///< a template whose bins do not suit, and which is left out

  template_variance(const model_node& root, const bin_table& data, const expression& cell) {
    std::vector<const bin_table*> tables;
    std::vector<std::pair<const model_node*, expression>> amounts; // a template may stand in several places
    for (std::vector waiting{std::pair{&root, expression{1.0}}}; !waiting.empty();) {
      const auto [node, amount] = std::move(waiting.back());
      waiting.pop_back();
      for (std::size_t i = 0; i < node->children.size(); ++i)
        waiting.emplace_back(node->children[i].get(), node->weights.empty() ? amount : amount * node->weights[i]);
      if (!node->bins) continue;
      ++templates;
      if (const std::size_t place = enrol(tables, node->bins.get()); place < amounts.size())
        amounts[place].second += amount;
      else
        amounts.emplace_back(node, amount);
    }
    for (const auto& [node, amount] : amounts)
      if (std::optional<template_shares> found = shares_of(*node->bins, data))
        in_cell += square(amount) * entry_of(share_table(std::move(found->variances)), cell);
      else
        misfit = node;
  }
};

} // namespace fusefit::detail
