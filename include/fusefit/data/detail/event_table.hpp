#pragma once

#include <fusefit/data/column.hpp>
#include <fusefit/detail/util/aligned.hpp>
#include <fusefit/detail/util/name_index.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/model/detail/observables.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Columns as a dataset holds them: one for each observable, then the weights if there are any.
struct event_table {
  std::vector<observable> observables;
  bool weighted = false;
  std::size_t size = 0;
  std::size_t dropped = 0;
  double typical_weight = 1;            ///< Σ w² / Σ |w|
  std::vector<aligned_doubles> owned{}; ///< empty for a view
  std::vector<const double*> columns{};
  std::vector<column> viewed{};      ///< keeps alive the temporaries that a view reads
  std::optional<name_index> index{}; ///< of the observables, if there are too many to scan

  event_table(std::vector<observable> of, bool has_weights) : observables(std::move(of)), weighted(has_weights) {
    constexpr std::size_t most_to_scan = 16;
    if (observables.empty()) throw data_error("a dataset needs at least one observable");
    if (observables.size() > most_to_scan) {
      std::vector<std::string> names;
      for (const observable& x : observables) names.push_back(x.name());
      index.emplace(std::move(names));
    }
    for (std::size_t i = 0; i < observables.size(); ++i)
      if (find(observables[i].name()) != i)
        throw data_error(concat("a dataset has two columns for observable '", observables[i].name(), '\''));
    owned.resize(observables.size() + (weighted ? 1 : 0));
  }

  /// The place of the observable that has this name, or the number of observables if none has.
  [[nodiscard]] std::size_t find(const std::string& name) const {
    return index ? index->find(name).place : index_of_name(observables, name);
  }

  /// The place of the observable that has the name of `x`. Throws if none has.
  [[nodiscard]] std::size_t place(const observable& x) const {
    const std::size_t found = find(x.name());
    if (found == observables.size())
      throw data_error(concat("the dataset has no column for observable '", x.name(), "', only for ",
                              quoted_names(observables)));
    return found;
  }

  /// From a table that has the same columns.
  void copy_row(const event_table& from, std::size_t row) {
    for (std::size_t c = 0; c < owned.size(); ++c) owned[c].push_back(from.columns[c][row]);
    ++size;
  }

  /// Keeps or drops one row of finite numbers.
  void add_row(std::span<const double> row) {
    for (std::size_t i = 0; i < observables.size(); ++i)
      if (!observables[i].contains(row[i])) {
        ++dropped;
        return;
      }
    for (std::size_t i = 0; i < owned.size(); ++i) owned[i].push_back(row[i]);
    ++size;
  }
};

} // namespace fusefit::detail
